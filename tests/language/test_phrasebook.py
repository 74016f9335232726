"""Finished English text, translated."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flightdeck.engine.language import folded, quoted, term, translated, use_language


@pytest.fixture(autouse=True)
def turkish(own_folders):
    use_language("tr")


@pytest.mark.parametrize(
    ("english", "wanted"),
    [
        ("case.yaml:2: unknown step 'takeof'\n  Did you mean 'takeoff'?",
         "case.yaml:2: bilinmeyen adım 'takeof'\n  'takeoff' mi demek istediniz?"),
        ("low (never alt > 6) failed by 1.9 m at 20.5 s (alt 7.9 m)",
         "low (never alt > 6) 20.5 s anında 1.9 m farkla kaldı (alt 7.9 m)"),
        ("hop failed on ArduCopter V4.6.2 (1ebd4d99): the aircraft never armed.",
         "hop, ArduCopter V4.6.2 (1ebd4d99) üzerinde kaldı: araç hiç arm edilmedi."),
        ("a failed on Copter (fd93): low (never alt > 6) failed at 3.0 s (alt 7 m).",
         "a, Copter (fd93) üzerinde kaldı: low (never alt > 6) 3.0 s anında kaldı (alt 7 m)."),
        ("the battery's voltage was 12.6 V before the injection, and 12.5 V 20 s after",
         "batarya gerilimi, uygulamadan önce 12.6 V, 20 s sonra 12.5 V idi"),
        ("armed and airborne never became true", "armed and airborne hiç doğru olmadı"),
        ("shown on seed 0 and 1", "tohum 0 ve 1 ile görüldü"),
        ("FAIL (acceptance, crashed): the aircraft never flew", "KALDI (acceptance, crashed): araç hiç uçmadı"),
        ("3 runs: 2 pass, 1 fail", "3 koşu: 2 geçti, 1 kaldı"),
        ('Commit 3f16 "Land at times in a wind" made soft fail in hop.',
         'Commit 3f16 "Land at times in a wind" hop senaryosunda soft ölçütünün kalmasına yol açtı.'),
        ("DO_SET_MODE was refused (FAILED): Mode change to AUTO failed: init failed",
         "DO_SET_MODE reddedildi (FAILED): Mode change to AUTO failed: init failed"),
        ("there is no scenario 'the main loop'", "'the main loop' adlı bir senaryo yok"),
    ],
)  # fmt: skip
def test_messages_are_translated_and_what_they_quote_is_not(english, wanted):
    assert translated(english) == wanted


@pytest.mark.parametrize(
    "text",
    ["mission", "Take off and land in a wind of 5 m/s", "EKF3 IMU0 is using GPS", "Failed to pause",
     "RTL: no terrain data, using alt-above-home", "flightdeck run hover --seed 3", "always alt > 9 for 20 s"],
)  # fmt: skip
def test_names_and_other_peoples_words_stay(text):
    assert translated(text) == text


def test_a_users_intent_stays_whole_and_a_bundled_one_is_translated():
    own = "When the GPS is lost, the program gives up, and the autopilot lands."
    assert translated(quoted(own)) == own != translated(own)
    assert (
        quoted("A copter holds its place in a gusty wind.")
        == "Kopter hamleli rüzgârda yerini korur."
    )


def test_the_two_kinds_of_i_keep_their_dots_and_are_alike_in_a_search():
    assert (term("pass"), term("PASS"), term("FAIL")) == ("geçti", "GEÇTİ", "KALDI")
    assert (term("Cancelled"), term("LANDING"), term("Improved")) == ("İptal", "İNİŞ", "İyileşti")
    assert folded("İNİŞ KALDI") == folded("iniş kaldı")
    assert folded("GUIDED") == "guided"


@pytest.mark.parametrize(
    "piece", ["x", "a ", ". ", ".", "(", "on ", "a, ", 'the mode is "', "7 and "]
)
def test_a_very_long_text_is_no_trouble(piece):
    assert translated(f"the aircraft never flew: {piece * 2000}.").startswith("araç hiç uçmadı: ")


PIECES = [
    "the mode is ",
    "LAND",
    " and ",
    ", ",
    ": ",
    ". ",
    "(",
    ")",
    '"',
    "\n",
    " ",
    "{x}",
    "7",
    " on ",
]


@given(st.lists(st.sampled_from(PIECES), max_size=80).map("".join))
def test_any_text_keeps_its_names_numbers_and_lines(text):
    for kept in ("LAND", "7", "{x}", "\n"):
        assert translated(text).count(kept) == text.count(kept)
