"""A flight of two vehicles, watched and then reviewed."""

from driving import cockpit, launch, until
from helpers import write

from flightdeck.screens.run import RunScreen

PAIR = """
vehicles:
  high: {steps: [{takeoff: 6}]}
  low: {east: 8, steps: [{takeoff: 3}]}
"""


async def test_one_key_goes_to_the_next_vehicle_in_flight_and_in_the_viewer():
    write(PAIR, "scenarios/pair.yaml")
    async with cockpit(speed="max").run_test(size=(120, 36)) as pilot:
        app = pilot.app
        session = await launch(pilot, "pair")
        await until(pilot, lambda: "PASS" in app.screen.answer.text)
        heights = [session.instruments.reading["alt"]]
        await pilot.press("V")
        heights.append(session.instruments.reading["alt"])
        assert [round(each) for each in heights] == [6, 3]
        assert len(session.instruments.history) > 20
        assert "low: takeoff to 3 m" in app.screen.checklist.text
        await pilot.press("o")
        await until(pilot, lambda: isinstance(app.screen, RunScreen))
        assert list(app.screen.review.companions) == ["low"]
        await pilot.press("V")
        await until(pilot, lambda: app.screen.run.vehicle == "low")
