"""Finds the time of each frame of forcing data, and converts it to the clock's units."""

import h5py
import netCDF4
import numpy as np
import pandas as pd
import xarray as xr
from harness import HOST, CommandTest
from numpy.testing import assert_allclose

LEVELS = np.array([3.0, -1, 4, 9])
HOURS = np.array([0, 1.5, 2, 6])
DATES = pd.Timestamp("2020-02-28 22:00") + pd.to_timedelta(HOURS, "h")


class FrameTimes(CommandTest):
    def words(self, sources, units, dt=1.0):
        lines = ["precision 'f64'", f"clock t = time() * {dt}" + (f", '{units}'" if units else "")]
        lines += [f"sensor s{i} = 0" for i in range(len(sources))]
        sensors = [f"--sensor=s{i}={source}" for i, source in enumerate(sources)]
        return ["run", self.model("\n".join(lines)), "--steps=3", HOST, *sensors]

    def check(self, rows, units, dt):
        """`rows` has each source's times in the clock's units, or None if it has a frame a step."""
        saves = [f"--save=s{i}@1=s{i}.npy" for i in range(len(rows))]
        self.pinion(*self.words(rows, units, dt), *saves)
        for i, (source, times) in enumerate(rows.items()):
            with self.subTest(source):
                want = LEVELS if times is None else np.interp(np.arange(4) * dt, times, LEVELS)
                assert_allclose(self.load(f"s{i}.npy"), want, atol=1e-6)

    def netcdf(self, name, times, **attributes):
        with netCDF4.Dataset(self.folder / name, "w", format="NETCDF3_CLASSIC") as file:
            file.createDimension("time", None)
            file.createVariable("time", "f8", ["time"]).setncatts(attributes)
            file["time"][:] = times
            file.createVariable("u", "f8", ["time"])[:] = LEVELS
        return name

    def text(self, name, header, times, row="{},{}"):
        lines = [header, *map(row.format, times, LEVELS)]
        (self.folder / name).write_text("\n".join(lines) + "\n")
        return name

    def test_dates_are_aligned_as_cftime_does(self):
        clock = "minutes since 2020-03-01 00:30"
        references = [
            "hours since 1-1-1 00:00:0.0",
            "days since 1500-02-28",
            "seconds since 1970-01-01T00:00:00Z",
            "Hours since 1900-01-01 00:00:00.0 -06:00",
            "milliseconds since 2024-12-30 23:59:59.5",
            "d since 2020-2-1 6:00 UTC",
        ]
        for calendar in (
            "standard",
            "proleptic_gregorian",
            "julian",
            "noleap",
            "all_leap",
            "360_day",
        ):
            rows = {}
            dates = netCDF4.num2date(60 * HOURS - 20, clock, calendar)
            for units in references:
                times = netCDF4.date2num(dates, units, calendar)
                name = self.netcdf(f"{len(rows)}.nc", times, units=units, calendar=calendar)
                rows[name] = 60 * HOURS - 20
            self.check(rows, clock, 50)

    def test_a_time_that_was_rounded_in_the_file_meets_its_step(self):
        name = self.netcdf("a.nc", 43829 + np.arange(1, 5) / 24, units="days since 1900-01-01")
        words = self.words([name], "s since 2020-01-01 01:00", 3600)
        self.pinion(*words, "--save=s0@1=s.npy")
        self.assertEqual(self.load("s.npy").tolist(), LEVELS.tolist())

    def test_each_kind_of_coordinate(self):
        data = xr.Dataset({"u": ("time", LEVELS)}, {"time": DATES})
        data.to_netcdf(self.folder / "dates.nc")
        data.to_zarr(self.folder / "dates.zarr", consolidated=False)
        data.isel(time=slice(None, None, -1)).to_netcdf(
            self.folder / "back.nc", encoding={"time": {"units": "minutes since 2020-02-28 22:00"}}
        )
        steps = xr.Dataset({"u": ("step", LEVELS)}, {"step": [0, 10, 20, 30]})
        steps.to_netcdf(self.folder / "steps.nc")
        steps.assign_coords(age=("step", HOURS, {"units": "h"})).to_netcdf(self.folder / "aux.nc")
        with h5py.File(self.folder / "a.h5", "w") as file:
            file["u"], file["bare"], file["axes/time"] = LEVELS, LEVELS, 60 * HOURS
            file["axes/time"].make_scale()
            file["u"].dims[0].attach_scale(file["axes/time"])
        with h5py.File(self.folder / "a.vtkhdf", "w") as file:
            file["VTKHDF/PointData/u"] = LEVELS.reshape(4, 1, 1)
            file["VTKHDF/Steps/Values"] = 60 * HOURS
            file["VTKHDF/Steps"].attrs["NSteps"] = 4
        timed = "dates.nc", "dates.zarr", "back.nc:u[::-1]", "aux.nc", "a.h5:u", "a.vtkhdf:u"
        self.check(
            dict.fromkeys(timed, 60 * HOURS) | {"steps.nc": None, "a.h5:bare": None}, "min", 50
        )

    def test_the_time_column_of_a_table(self):
        minutes = 60 * HOURS
        pd.Series(LEVELS, DATES, name="u").to_csv(self.folder / "pandas.csv")
        zoned = DATES.tz_localize("UTC").tz_convert("Asia/Kolkata").map(pd.Timestamp.isoformat)
        timed = [
            "pandas.csv",
            "pandas.csv:u",
            self.text("plain.csv", "Time,u", minutes),
            self.text("last.csv", "u,time [s]", 60 * minutes, "{1},{0}"),
            self.text("own.csv", "step,t,u", minutes, "7,{},{}"),
            self.text("pick.csv", "T,site,time (h),u", HOURS, "20,A,{},{}") + ":u",
            self.text("units.csv", "time;u\nh;m/s", HOURS, "{};{}"),
            self.text("numpy.txt", "# time (h) u (m/s)", HOURS, "{} {}"),
            self.text("zones.csv", "when,T", [*zoned[:2], *DATES[2:]]) + ":T",
            self.text("spaces.txt", "date time u", DATES, "{} {}"),
            self.text("apart.csv", "date,time,u", DATES.strftime("%Y-%m-%d,%H:%M")) + ":u",
        ]
        untimed = [
            self.text("heat.csv", "T (K),u", [290, 280, 285, 270]) + ":u",
            self.text("steps.csv", "step,u", range(0, 8, 2)),
        ]
        self.check(dict.fromkeys(timed, minutes) | dict.fromkeys(untimed), "min", 50)

    def test_names_of_time_and_other_spellings_of_times(self):
        in_hours = "hours", "t_h", "time in hours", "time h", "TimeHours", "Elapsed time (h)"
        timed = [self.text(f"h{k}.csv", f"{name},u", HOURS) for k, name in enumerate(in_hours)]
        spans = pd.to_timedelta(HOURS, "h")
        timed += [
            self.text("stamp.csv", "timestamp,u", 60 * HOURS) + ":u",
            self.text("named.csv", "date,u", DATES.strftime("%d-%b-%Y %H:%M:%S")),
            self.text("noon.csv", "date,u", DATES.strftime("%Y-%m-%d %I:%M %p")),
            self.text("clock.csv", "time,u", (DATES.normalize()[0] + spans).strftime("%H:%M")),
            self.text("spans.csv", "time,u", spans) + ":u",
        ]
        untimed = [
            self.text("least.csv", "t_min,u", HOURS) + ":u",
            self.text("parts.csv", "day,hour,u", HOURS, "1,{},{}") + ":u",
            self.text("wave.csv", "period,u\nseconds,m", HOURS) + ":u",
        ]
        dated = "n", HOURS, {"units": "hours since 2020-01-01"}
        for name, data in {
            "ocean.nc": xr.Dataset({"u": ("n", LEVELS), "start": dated}),
            "hour.nc": xr.Dataset({"u": ("hour", LEVELS)}, {"hour": HOURS}),
            "depth.nc": xr.Dataset({"u": ("depth", LEVELS)}, {"depth": HOURS}),
            "two.nc": xr.Dataset({"u": ("n", LEVELS), "start": dated, "end": dated}),
        }.items():
            data.to_netcdf(self.folder / name)
        timed += ["ocean.nc:u", "hour.nc"]
        untimed += ["depth.nc", "two.nc:u"]
        self.check(dict.fromkeys(timed, 60 * HOURS) | dict.fromkeys(untimed), "min", 50)

    def test_files_are_joined_along_time(self):
        data = xr.Dataset({"u": ("time", LEVELS), "v": ("time", -LEVELS)}, {"time": DATES})
        (self.folder / "all").mkdir()
        # xarray counts each file's times from its first. The names are not in the order of time.
        for name, rows in ("jan", slice(0, 3)), ("feb", slice(3, 4)):
            data.isel(time=rows).to_netcdf(self.folder / f"all/{name}.nc", engine="scipy")
            data.isel(time=rows).to_zarr(self.folder / f"{name}.zarr", consolidated=False)
        for k in range(4):
            data.u[k : k + 1].to_netcdf(self.folder / f"one_00:{k}.nc")
            forecast = data.u[k].rename(time="valid_time").assign_coords(time=DATES[0])
            forecast.to_netcdf(self.folder / f"scalar{k}.nc")
        names = "all:u", "all/*.nc:u", "*.zarr:u", "one_00:*.nc", "one_00:*.nc:u[:]", "scalar%d.nc"
        self.check(dict.fromkeys(names, 60 * HOURS), "min since 2020-02-28 22:00", 50)
        assert_allclose(self.frames_through_pinion("all:v[time=2020-02-29:]"), -LEVELS[2:])

        data.u[2:].to_netcdf(self.folder / "all/again.nc")
        self.refused(self.words(["all:u"], "s"), "overlap in time")
        data.u.expand_dims(x=[1], axis=1)[:2].to_netcdf(self.folder / "x1.nc")
        data.u.expand_dims(x=[2], axis=1)[2:].to_netcdf(self.folder / "x2.nc")
        self.refused(self.words(["x?.nc"], "s"), "x2.nc: its x differs")

    def test_a_model_without_a_clock_skips_the_clock_of_a_series(self):
        (self.folder / "a.csv").write_text("step,t,u\n0,0,5\n1,0.5,7\n")
        assert_allclose(self.frames_through_pinion("a.csv"), [5, 7])
        self.assertEqual(self.frames_through_pinion("a.csv", [2]).tolist(), [[0, 5], [0.5, 7]])

    def test_times_without_a_clear_meaning_are_refused(self):
        late = self.netcdf("late.nc", HOURS + 30, units="hours since 2019-12-31")
        rows = [
            (late, "s", '"seconds since 2020-01-01 06:00:00"'),
            (late, "", "the clock has no units"),
            (self.netcdf("m.nc", HOURS, units="m"), "s", "cannot be converted"),
            (self.netcdf("mon.nc", HOURS, units="months since 2000-01-01"), "d", "no fixed length"),
            (self.netcdf("dmy.nc", HOURS, units="s since 29/02/2020"), "s", "is not like"),
            (self.netcdf("dmy2.nc", HOURS, units="s since 28-02-20"), "s", "is not like"),
            (self.text("laps.csv", "time (mm:ss),u", HOURS, "01:0{:.0f},{}"), "s", "minutes and"),
            (self.netcdf("twice.nc", [0, 1, 1, 2]), "s", "frame 2"),
            (self.netcdf("nan.nc", [0, np.nan, 1, 2]), "s", "frame 1"),
            (self.text("us.csv", "date,u", DATES.strftime("%m/%d/%Y")) + ":u", "s", "line 2"),
            (self.text("gap.csv", "date,u", [*DATES[:3], "NaT"]) + ":u", "s", "line 5"),
        ]
        for source, units, cause in rows:
            self.refused(self.words([source], units), cause)
