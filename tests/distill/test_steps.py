import support


def test_each_step_alone(tmp_path):
    result = support.run([support.BUILD / "tests/distiller_steps"], {"OCL_ICD_VENDORS": tmp_path})
    assert "PASSED" in result.stderr
