"""ROS 2 on PX4. flightdeck stands between the autopilot's DDS client and the agent."""
