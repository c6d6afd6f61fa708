"""Times with a zone are on that zone's clock, in training and in every batch."""

import pandas as pd
import pytest

from crispflow.tables import conform

TIMES = pd.Series(pd.date_range("2022-01-01", periods=120, freq="5D"))
ZONES = ["Europe/Berlin", "America/New_York", "Australia/Sydney", "Asia/Kolkata", "Europe/London", "Etc/GMT-11"]


def written(times, zone, form="%Y-%m-%dT%H:%M:%S%z"):
    return times.dt.tz_localize(zone).dt.strftime(form)


def scored(table, cells):
    return conform(pd.DataFrame({"x": cells}), table.contract, ["x"]).frame["x"].tolist()


@pytest.mark.parametrize("zone", ZONES)
@pytest.mark.parametrize("typed", [False, True])
def test_offsets_that_fit_one_zone_are_its_clock_and_batches_convert_to_it(read, zone, typed):
    table = read(pd.DataFrame({"x": TIMES.dt.tz_localize(zone) if typed else written(TIMES, zone)}))
    assert table.frame["x"].tolist() == TIMES.tolist()
    later = TIMES + pd.DateOffset(years=2)
    elsewhere = later.dt.tz_localize(zone).dt.tz_convert("Asia/Tokyo")
    for batch in (later, written(later, zone), elsewhere, elsewhere.dt.tz_convert("UTC").astype(str)):
        assert scored(table, batch) == later.tolist()


@pytest.mark.parametrize("zone", ["Europe/Paris", "America/Los_Angeles", "Europe/London", "America/Panama"])
@pytest.mark.parametrize("form", ["%d %b %Y %H:%M %Z", "%F %I:%M %p {zone}", "%FT%T%z[{zone}]", "%F %T GMT%z (%Z)"])
def test_a_zone_may_be_named(read, zone, form):
    cells = written(TIMES, zone, form.format(zone=zone))
    table = read(pd.DataFrame({"x": cells}))
    in_utc = TIMES.dt.tz_localize(zone).dt.tz_convert("UTC")
    assert table.frame["x"].tolist() == scored(table, cells) == scored(table, in_utc) == TIMES.tolist()


def test_a_name_that_several_zones_use_moves_no_time_until_the_brief_settles_it(read):
    frame = pd.DataFrame({"x": written(TIMES, "Asia/Shanghai", "%F %T %Z")})
    plain, settled = read(frame), read(frame, timezone="Asia/Shanghai")
    assert [table.contract.columns[0].zone for table in (plain, settled)] == [None, "Asia/Shanghai"]
    assert plain.frame["x"].tolist() == settled.frame["x"].tolist() == TIMES.tolist()


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Africa/Lagos"])
def test_a_winter_of_training_does_not_decide_whether_there_is_summer_time(read, zone):
    table = read(pd.DataFrame({"x": written(TIMES[:10], zone)}))
    assert scored(table, written(TIMES, zone)) == TIMES.tolist()


def test_several_zones_become_utc_or_the_brief_s_zone(read_column):
    cells = ["2024-01-10 12:00+01:00", "2024-01-10 12:00 EST", "2024-01-10 12:00Z"]
    table = read_column(cells)
    assert (table.frame["x"].dt.hour.tolist(), table.contract.columns[1].zone) == ([11, 17, 12], "UTC")
    assert "data.timezone" in table.findings[0].message
    table = read_column([*cells, "2024-01-10 12:00"], timezone="Asia/Tokyo")
    assert (table.frame["x"].dt.hour.tolist(), table.findings) == ([20, 2, 21, 12], ())


@pytest.mark.parametrize(("timezone", "hour"), [(None, 0), ("Asia/Tokyo", 8)])
def test_a_model_of_plain_times_moves_a_zoned_one_only_to_the_brief_s_zone(read, timezone, hour):
    table = read(pd.DataFrame({"x": TIMES}), timezone=timezone)
    assert table.contract.columns[0].zone is None
    assert scored(table, ["2024-01-06T00:00:00+01:00"]) == [pd.Timestamp(2024, 1, 6, hour)]


@pytest.mark.parametrize("word", ["lost", "(late)", "OK"])
def test_other_words_after_a_time_are_no_zones(read_column, word):
    assert read_column([f"2024-01-10 12:00 {word}"]).contract.columns[1].type == "category"
