"""A world and the models that it includes, read from upstream and patched in memory."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, SubElement, fromstring, tostring

from flightdeck.engine.files import to_text
from flightdeck.engine.firmware.airframes import Airframe, Installations
from flightdeck.engine.geo import Home

WORLD = "world.sdf"
_MODEL_FOLDERS = {
    "ardupilot_gazebo": "models",
    "sitl_models": "Gazebo/models",
    "px4_models": "models",
}
_RENDERED = ("camera", "lidar", "gpu_ray")
_TEXTURES = ("albedo_map", "normal_map", "roughness_map", "metalness_map", "ambient_occlusion_map")
_WIND = """<plugin filename="gz-sim-wind-effects-system" name="gz::sim::systems::WindEffects">
  <force_approximation_scaling_factor>0.5</force_approximation_scaling_factor>
  <horizontal>
    <magnitude><time_for_rise>1</time_for_rise></magnitude>
    <direction><time_for_rise>0.1</time_for_rise></direction>
  </horizontal>
</plugin>"""


def _set(parent: Element, tag: str, value: object) -> None:
    child = parent.find(tag)
    (SubElement(parent, tag) if child is None else child).text = str(value)


class Scene:
    def __init__(self, airframe: Airframe, installed: Installations) -> None:
        self.airframe = airframe
        world = installed.locate(airframe.world)
        assert world
        named = [root / _MODEL_FOLDERS[name] for name, root in installed.roots.items() if root]
        others = os.environ.get("GZ_SIM_RESOURCE_PATH", "").split(os.pathsep)
        self.folders = [
            world.parent.parent / "models",
            world.parent,
            *named,
            *map(Path, filter(None, others)),
        ]
        self.documents: dict[Path, Element] = {}
        """By the file that each was read from. The world comes first."""
        self.lacking: list[str] = []
        self.changes: list[str] = []
        self._hash = hashlib.sha256()
        self._read(world)

    @property
    def hash(self) -> str:
        return self._hash.hexdigest()

    @property
    def world(self) -> Element:
        return next(iter(self.documents.values())).find("world")  # type: ignore[return-value]

    @property
    def name(self) -> str:
        return self.world.get("name", "")

    def _read(self, path: Path) -> None:
        try:
            self._hash.update(data := path.read_bytes())
            # Gazebo forgives what XML does not: dashes in comments, and undeclared prefixes.
            text = re.sub(
                r"(?s)<!--.*?-->|<\?xml.*?\?>",
                lambda found: "\n" * found[0].count("\n"),
                to_text(data),
            )
            root = fromstring(
                re.sub(r"(</?|\s)(xmlns|gz|ignition):(?=\w+[\s=>/])", r"\1\2__", text)
            )
        except (OSError, ParseError) as error:
            self.lacking.append(f"a readable {path}: {error}")
            return
        first, self.documents[path] = not self.documents, root
        if first and root.find("world") is None:
            self.lacking.append(f"a <world> in {path}")
        elif first and self.airframe.spawn:
            include = SubElement(self.world, "include")
            for tag, value in (
                ("uri", f"model://{self.airframe.spawn}"),
                ("name", self.airframe.spawn),
            ):
                _set(include, tag, value)
        for uri in root.iterfind(".//include/uri"):
            self._include(uri, path)
        self._check_shapes(root, path)

    def _include(self, uri: Element, within: Path) -> None:
        name = (uri.text or "").strip().removeprefix("model://").removeprefix("package://")
        if name in self.airframe.replace:
            self.changes.append(f"{name} is replaced by {self.airframe.replace[name]}")
            name = self.airframe.replace[name]
        if not (folder := self._find(f"model://{name}", within)):
            self.lacking.append(f"the model {name}, which {within.name} includes")
            return
        uri.text, config = f"model://{folder.name}", folder / "model.config"
        listed = (
            re.findall(r">\s*([^<>\s]+\.sdf)\s*<", to_text(config.read_bytes()))
            if config.is_file()
            else []
        )
        if (path := folder / (listed or ["model.sdf"])[-1]) not in self.documents:
            self._read(path)

    def _find(self, uri: str, within: Path) -> Path | None:
        scheme, _, inside = uri.strip().rpartition("://")
        folders = self.folders if scheme in ("model", "package") else [within.parent, *self.folders]
        return next((each / inside for each in folders if (each / inside).exists()), None)

    def _check_shapes(self, root: Element, path: Path) -> None:
        def absent(element: Element, where: str) -> list[str]:
            uris = ((each.text or "").strip() for each in element.iterfind(where))
            return [each for each in uris if not self._find(each, path)]

        for link in root.iter("link"):
            self.lacking += [
                f"the collision shape {each}" for each in absent(link, "collision//mesh/uri")
            ]
            for visual in link.findall("visual"):
                for mesh in absent(visual, ".//mesh/uri"):
                    link.remove(visual)
                    self.changes.append(f"a visual is dropped, as {mesh} is missing")
        for parent in root.iterfind(".//pbr/*"):
            for tag in (tag for tag in _TEXTURES if absent(parent, tag)):
                parent.remove(parent.findall(tag)[0])

    def _all(self, tag: str) -> Iterator[tuple[Element, Element]]:
        """Each such element, with its parent."""
        for root in self.documents.values():
            yield from [(parent, each) for parent in root.iter() for each in parent.findall(tag)]

    def patch(self, home: Home, port: int, *, windy: bool, gui: bool) -> None:
        world, px4 = self.world, self.airframe.firmware == "px4"
        # These work only for a window. The joint publisher stays: servos read what it sets up.
        watched = gui or self.airframe.launch
        idle = [] if watched else ["Sensors", *["SceneBroadcaster"] * (not (px4 or windy))]
        for parent, plugin in self._all("plugin"):
            if "ArduPilotPlugin" in plugin.get("filename", ""):
                for tag, value in (
                    ("fdm_addr", "127.0.0.1"),
                    ("fdm_port_in", port),
                    ("lock_step", 1),
                ):
                    _set(plugin, tag, value)
            elif plugin.get("name", "").rpartition("::")[2] in idle:
                parent.remove(plugin)
        for parent, sensor in self._all("sensor"):
            if not watched and any(each in sensor.get("type", "") for each in _RENDERED):
                parent.remove(sensor)
                self.changes.append(
                    f"the sensor {sensor.get('name')} is dropped, as it needs a display"
                )
        if px4:
            place = world.find("spherical_coordinates")
            place = SubElement(world, "spherical_coordinates") if place is None else place
            for tag, number in (
                ("latitude_deg", home.lat),
                ("longitude_deg", home.lon),
                ("elevation", home.alt),
            ):
                _set(place, tag, number)
        else:  # SITL paces it. PX4 does not hold Gazebo back, so there it keeps to real time.
            physics = world.find("physics")
            _set(
                SubElement(world, "physics", type="ignored") if physics is None else physics,
                "real_time_factor",
                0,
            )
        if windy:
            self._let_wind_blow()

    def _let_wind_blow(self) -> None:
        if not any("WindEffects" in each.get("name", "") for each in self.world.findall("plugin")):
            self.world.append(fromstring(_WIND))
        for _, model in self._all("model"):
            links = model.findall("link")
            if links and model.findtext("static", "").strip() not in ("1", "true"):
                _set(
                    max(links, key=lambda each: float(each.findtext("inertial/mass", "0"))),
                    "enable_wind",
                    "true",
                )
                self.changes.append(f"wind pushes the heaviest link of {model.get('name')}")

    def texts(self) -> dict[str, str]:
        """By a path inside the workspace."""
        names = [
            WORLD,
            *(f"models/{each.parent.name}/{each.name}" for each in list(self.documents)[1:]),
        ]
        plain = (tostring(each, "unicode") for each in self.documents.values())
        mended = (re.sub(r"(</?|\s)(xmlns|gz|ignition)__", r"\1\2:", each) for each in plain)
        return dict(zip(names, mended, strict=True))

    def write(self, workspace: Path, *, with_meshes: bool) -> None:
        """Meshes are linked to, so nothing upstream is copied or changed."""
        for source, (name, text) in zip(self.documents, self.texts().items(), strict=True):
            (workspace / name).parent.mkdir(parents=True, exist_ok=True)
            (workspace / name).write_text(text, encoding="utf-8")
            for each in source.parent.iterdir() if with_meshes and name != WORLD else ():
                if not (link := (workspace / name).with_name(each.name)).exists():
                    link.symlink_to(each)
