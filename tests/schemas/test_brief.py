import tomllib

import pytest

from crispflow.schemas import BadInput, Brief
from crispflow.schemas.brief_file import build_brief, parse_setting, to_toml
from crispflow.schemas.secrets import hide_password


def test_two_settings_are_enough_and_paths_are_relative_to_the_brief(tmp_path):
    (tmp_path / "b.toml").write_text(
        '[data]\nsource = "in/Loans 2024.csv"\ntarget = "y"\n[schedule]\nbatch = "new/*.csv"'
    )
    brief = Brief.from_file(tmp_path / "b.toml")
    assert brief.name == "Loans 2024"
    assert (brief.data.source, brief.schedule.batch) == (
        str(tmp_path / "in/Loans 2024.csv"),
        str(tmp_path / "new/*.csv"),
    )
    assert tuple(brief.evaluation.weights.model_dump().values()) == (5, 2, 3, 0)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("modelling.efort=quick", "Did you mean 'effort'"),
        ("effort=quick", "Did you mean 'modelling.effort'"),
        ("modeling.effort=quick", "Did you mean 'modelling'"),
        ("modelling.effort=quik", "Did you mean 'quick'"),
        ("modelling.holdout=30", "modelling.holdout: should be less than 1"),
        ("evaluation.criteria=recall", "not a criterion"),
        ("evaluation.weights={stability=0, training=0, validation=0}", "at least one weight"),
        ("evaluation.costs={false_positive=1}", "false_negative"),
        ("schedule.timezone=Europe/Londn", "Europe/London"),
        ("name=../elsewhere", "names a folder"),
        ("modelling.effort", "KEY=VALUE"),
    ],
)
def test_a_bad_setting_is_named_with_its_remedy(brief_of, setting, message):
    with pytest.raises(BadInput, match=message):
        brief_of("y", setting)


def test_a_value_is_toml_or_else_plain_text(brief_of):
    brief = brief_of(
        "y", 'modelling.models=["cart"]', "data.positive=1", "objective=Find them", 'data.columns."a.b".min=2'
    )
    assert (brief.modelling.models, brief.data.positive, brief.objective) == (("cart",), "1", "Find them")
    assert brief.data.columns["a.b"].min == 2


def test_a_stored_brief_reads_back_the_same(brief_of):
    brief = brief_of(
        "y", "data.header=false", "evaluation.costs.a.b=2", "evaluation.criteria=recall>=60%", "data.time=false"
    )
    assert build_brief(tomllib.loads(to_toml(brief))) == brief


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ann:s3cret@db/loans",
        "postgresql://ann:s3cret@with/odd:signs@db:5432/loans",
        "postgresql://db/loans?user=ann&password=s3cret&sslmode=require",
        "mssql+pyodbc:///?odbc_connect=UID%3Dann%3BPWD%3Ds3cret%3BDatabase%3Dloans",
    ],
)
def test_a_password_is_in_no_view_of_the_brief(url):
    brief = build_brief({"data": {"source": url}}, [parse_setting("data.target=y")])
    assert brief.data.source == url
    assert "s3cret" not in f"{brief!r} {brief} {brief.name} {to_toml(brief)} {brief.model_dump_json()}"


def test_a_variable_in_place_of_the_password_is_kept():
    assert hide_password("postgresql://ann:${PW}@db/loans") == "postgresql://ann:${PW}@db/loans"


def test_a_port_is_not_taken_for_a_password():
    assert hide_password("postgresql://db:5432/loans?user=ann@bank") == "postgresql://db:5432/loans?user=ann@bank"
