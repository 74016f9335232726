"""Take off, fly north under offboard control, and land. For ArduCopter and PX4, with MAVSDK-Python 4."""

import asyncio
import os
import sys

from mavsdk.asyncio import ComponentType, Configuration, Mavsdk
from mavsdk.asyncio.plugins.action import ActionAsync
from mavsdk.asyncio.plugins.offboard import OffboardAsync, PositionNedYaw
from mavsdk.asyncio.plugins.telemetry import TelemetryAsync

HEIGHT, DISTANCE, PATIENCE = 6.0, float(sys.argv[1]) if sys.argv[1:] else 10.0, 40


async def wait(what: str, updates, is_it) -> object:
    try:
        async with asyncio.timeout(PATIENCE):
            async for each in updates:
                if is_it(each):
                    return each
    except TimeoutError:
        sys.exit(f"gave up waiting for {what}")
    finally:
        await updates.aclose()


async def main() -> None:
    async with Mavsdk(
        Configuration.create_with_component_type(ComponentType.GROUND_STATION)
    ) as sdk:
        await sdk.add_any_connection(os.environ["FLIGHTDECK_MAVSDK"])
        drone = await sdk.first_autopilot(10.0)
        action, offboard, telemetry = (
            ActionAsync(drone),
            OffboardAsync(drone),
            TelemetryAsync(drone),
        )
        await telemetry.set_rate_position(20)
        await wait("its health", telemetry.subscribe_health(), lambda health: health.is_armable)
        start = await wait("a position", telemetry.subscribe_position(), bool)
        height = start.absolute_altitude_m + HEIGHT

        await action.set_takeoff_altitude(HEIGHT)
        await action.arm()
        await action.takeoff()
        positions = telemetry.subscribe_position
        await wait("the takeoff", positions(), lambda p: p.absolute_altitude_m > height - 1)
        print("airborne")

        places = telemetry.subscribe_position_velocity_ned
        here = (await wait("a local position", places(), bool)).position
        goal = PositionNedYaw(here.north_m + DISTANCE, here.east_m, here.down_m, 0.0)
        await offboard.set_position_ned(goal)
        await asyncio.sleep(0.5)  # PX4 wants to have seen setpoints before it follows them
        await offboard.start()
        await wait("the goal", places(), lambda p: abs(p.position.north_m - goal.north_m) < 0.5)
        await offboard.stop()
        print(f"reached {DISTANCE:g} m north")

        await action.land()
        await wait("the landing", telemetry.subscribe_armed(), lambda armed: not armed)
        print("landed")


asyncio.run(main())
