# Tests that fail on the bare binaries of ArduPilot 4.6.2, by a part of their name.
"[callisto]": the model is defined only in a checkout
"[every_frame]": most frames are defined only in a checkout
"[ceiling_": there is no FENCE_ALT_MAX_TP
"[compass_failover]": the estimator does not go back to its first compass
"[gimbal_point_of_interest]": there is no RC option 186
"[home_circle_avoidance]": a fence around home is refused
"[long_range_finder]": a rangefinder's range ends at 327 m
"[receiver_ignored]": the copter goes on turning
"[scripted_gimbal_target]": the script never reports the target
"[serial_gimbal]": there is no simulated Viewpro gimbal
"[surface_tracking]": there is no SURFTRAK_GLDST
"rangefinder_glitch]": there is no SIM_SONAR_OFFSET
"-radio_failsafe_actions]": the copter does not enter CIRCLE
"-follow_link_loss]": the follower stays 15 m behind, and not 10
"-baro_runaway]": the copter does not run away, so this known failure passes
"-plane_autoland]": there is no mode AUTOLAND
"-plane_mission]": the plane touches down at 1.51 m/s, against a limit of 1.5
"-boat_mission]": the boat stops 9 m from home
"MANUAL}, {sticks": the dive is reported as tipping over
