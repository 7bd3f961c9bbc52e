import pytest

from exactsig.errors import InputError
from exactsig.reference.csv_columns import UNNAMED, parse_csv


@pytest.mark.parametrize(
    "text",
    [
        "points,values\n1,0.5\n2,-1.25\n",
        "Run 7, final\n\nPoints , Values\n\n1, 0.5\n,\n2, -1.25",
        "points;values;;\n1;0,5;;\n2;\N{MINUS SIGN}1,25;;\n;;;\n",
        "sep=;\npoints;values\n1;0.5\n2;-1.25\n",
        "points\tvalues\n1\t0.5\n2\t-1.25\n",
        '"points","values"\n"1","0,5"\n"2","-1,25"\n',
        ",values\n0,0.5\n1,-1.25\n",
        "# values\n0.5\n-1.25\n",
        "# points values\n1 0.5\n2 -1.25\n",
        "values\n0,5\n-1,25\n",
    ],
)
def test_files_as_people_save_them(text):
    assert parse_csv(text, ["points", "values"])["values"] == ["0.5", "-1.25"]


def test_matrices_short_columns_and_bare_numbers():
    assert parse_csv("w[1],w[0],risk\n2,1,9\n4,3\n", ["w"]) == {"w": [["1", "2"], ["3", "4"]], "risk": ["9"]}
    assert parse_csv("1.5 2\n3 4\n", ["w"]) == {UNNAMED: [["1.5", "2"], ["3", "4"]]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("points;values\n1;1,234\n", "line 2: 1,234 is ambiguous"),
        ("points,values\n\n1,0,5\n", "line 3 has 3 cells"),
        ("values,values\n1,2\n", "appears twice"),
        ("values[1]\n1\n", "must all be there"),
        ("values\n(1.5)\n", r"line 2: \(1.5\) is ambiguous"),
    ],
)
def test_unclear_files_say_why(text, message):
    with pytest.raises(InputError, match=message):
        parse_csv(text, ["values"])


def test_a_heading_may_have_spaces_for_underscores():
    assert parse_csv("Sup error,w [0]\n1,2\n", ["sup_error"]) == {"sup_error": ["1"], "w": [["2"]]}
