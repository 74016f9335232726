schema: 1
intent: A ROS 2 node flies north in offboard mode, and lands there. It needs rclpy, px4_msgs and MicroXRCEAgent.
requires: {autopilot: px4, vehicle: copter}
inputs: {distance: 10}
steps:
  - {program: [python3, offboard_ros2.py, "{distance}"], ros2: true, timeout: 90s}
expect:
  - {id: offboard, eventually: mode == "OFFBOARD" and true.alt > 4}
  - {id: steady, always: mode != "OFFBOARD" or ros.offboard_control_mode.age < 0.2}
  - {id: there, metric: abs(last(true.north) - distance) < 2.5}
  - {id: down, metric: last(true.alt) < 0.5}
