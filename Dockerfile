# The headless engine. Untested: this image has never been built.
FROM python:3.11-slim
RUN apt-get update && apt-get install -y --no-install-recommends git && rm -rf /var/lib/apt/lists/*
COPY . /tmp/flightdeck
RUN pip install --no-cache-dir /tmp/flightdeck && rm -rf /tmp/flightdeck && useradd --create-home pilot
USER pilot
WORKDIR /home/pilot
ENTRYPOINT ["flightdeck"]
CMD ["run", "hover"]
