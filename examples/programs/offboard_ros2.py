"""Climb, fly north under offboard control, and land. For PX4, with rclpy and that firmware's px4_msgs."""

import math
import sys

import rclpy
from px4_msgs.msg import (
    OffboardControlMode,
    TrajectorySetpoint,
    VehicleCommand,
    VehicleLandDetected,
    VehicleLocalPosition,
)
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rclpy.task import Future

HEIGHT, DISTANCE = 5.0, float(sys.argv[1]) if sys.argv[1:] else 10.0
RATE = 20
CUSTOM_MODE, OFFBOARD = 1.0, 6.0


def topic(name: str, kind: type) -> str:
    """PX4 adds a message's version to the name of its topic."""
    version = getattr(kind, "MESSAGE_VERSION", 0)
    return f"{name}_v{version}" if version else name


class Offboard(Node):
    """Streams setpoints, and goes on to the next once the aircraft has reached one."""

    def __init__(self) -> None:
        super().__init__("offboard")
        self.modes = self.publisher("/fmu/in/offboard_control_mode", OffboardControlMode)
        self.setpoints = self.publisher("/fmu/in/trajectory_setpoint", TrajectorySetpoint)
        self.commands = self.publisher("/fmu/in/vehicle_command", VehicleCommand)
        self.subscribe("/fmu/out/vehicle_local_position", VehicleLocalPosition, self.on_position)
        self.subscribe("/fmu/out/vehicle_land_detected", VehicleLandDetected, self.on_landed)
        self.goals: list[list[float]] = []
        self.ticks, self.has_begun, self.landed = 0, False, Future()
        self.create_timer(1 / RATE, self.on_tick)

    def publisher(self, name: str, kind: type):
        return self.create_publisher(kind, topic(name, kind), qos_profile_sensor_data)

    def subscribe(self, name: str, kind: type, callback) -> None:
        self.create_subscription(kind, topic(name, kind), callback, qos_profile_sensor_data)

    def stamp(self) -> int:
        return self.get_clock().now().nanoseconds // 1000

    def command(self, number: int, **params: float) -> None:
        self.commands.publish(
            VehicleCommand(timestamp=self.stamp(), command=number, from_external=True, **params)
        )

    def on_position(self, here: VehicleLocalPosition) -> None:
        if not self.has_begun:
            above = [here.x, here.y, here.z - HEIGHT]
            self.goals, self.has_begun = [above, [here.x + DISTANCE, *above[1:]]], True
        elif self.goals and math.dist((here.x, here.y, here.z), self.goals[0]) < 0.5:
            print("reached", self.goals.pop(0))
            if not self.goals:
                nowhere = dict.fromkeys(("param4", "param5", "param6", "param7"), math.nan)
                self.command(VehicleCommand.VEHICLE_CMD_NAV_LAND, **nowhere)

    def on_landed(self, state: VehicleLandDetected) -> None:
        if self.has_begun and not self.goals and state.landed:
            self.landed.set_result(True)

    def on_tick(self) -> None:
        self.modes.publish(OffboardControlMode(timestamp=self.stamp(), position=True))
        if not self.goals:
            return
        free = dict.fromkeys(("velocity", "acceleration"), [math.nan] * 3)
        self.setpoints.publish(
            TrajectorySetpoint(timestamp=self.stamp(), position=self.goals[0], **free)
        )
        self.ticks += 1
        if self.ticks == RATE:  # PX4 wants to have seen setpoints before it follows them
            self.command(
                VehicleCommand.VEHICLE_CMD_DO_SET_MODE, param1=CUSTOM_MODE, param2=OFFBOARD
            )
        elif self.ticks == 2 * RATE:
            self.command(VehicleCommand.VEHICLE_CMD_COMPONENT_ARM_DISARM, param1=1.0)


rclpy.init()
node = Offboard()
rclpy.spin_until_future_complete(node, node.landed)
print("landed")
