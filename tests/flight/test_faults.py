

def test_a_fault_keeps_its_name_beside_an_input_of_that_name():
    result = fly("inputs: {wind: 7}\nsteps: [{fault: wind, speed: wind, background: true}]")
    assert result.steps[0].summary.startswith("fault wind, speed 7 m/s")
