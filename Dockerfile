# flightdeck, with what it takes to fly and to build ArduPilot and PX4 for SITL. It holds no firmware.
ARG BASE=debian:bookworm-slim
FROM ${BASE}

RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        ca-certificates ccache cmake g++ git make ninja-build pkg-config python3-dev python3-venv \
    && rm -rf /var/lib/apt/lists/*

# The builds find their Python modules through the python3 on PATH.
ENV PATH=/opt/flightdeck/bin:$PATH LANG=C.UTF-8
RUN python3 -m venv /opt/flightdeck \
    && pip install --no-cache-dir \
        dronecan empy==3.3.4 future jsonschema kconfiglib lark lxml packaging pexpect pyros-genmsg \
        'setuptools<81' six toml
COPY . /tmp/source
RUN pip install --no-cache-dir /tmp/source && rm -rf /tmp/source

# Any user id may run it, and a mounted checkout may belong to another.
ENV HOME=/home/pilot
RUN useradd --uid 1000 --create-home pilot \
    && install -d -m 1777 /home/pilot /work \
    && git config --system safe.directory '*'
USER pilot
WORKDIR /work
ENTRYPOINT ["flightdeck"]
CMD ["--help"]
