"""The viewer, in headless Chromium. TEST_SCREENSHOTS names a folder for a picture of each test."""

import base64
import csv
import io
import os
import re
import shutil

import numpy as np
from harness import DEVICE, HOST
from PIL import Image
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select
from served import ServeTest, npy

COUNTER = """
param rate = 1
param gains = [1, 2]
assert rate < 100, "<i>too high</i>"
state u = zeros([40, 40])
u <== u + rate
probe total = field_reduce_sum(u)
"""
KINDS = """
y = coordinates([32, 32], 0)
x = coordinates([32, 32], 1)
probe ramp = 100 * y + x
probe colour = color_field(x < 16, x >= 16, 0 * x)
probe flow = vector_field([y >= 16, 0 * x])
probe wave = (y >= 16) * where(x < 16, 2, -2) * (1 + 0j)
probe cube = 100 * coordinates([5, 8, 8], 0) + coordinates([5, 8, 8], 1)
probe line = sq(coordinates([9], 0))
"""
DESCRIBED = """
axis y = np.linspace(40, 10, 4), "=km"
axis x = sq(np.linspace(0, 10, 11)), "<b>m</b>"
clock t = time() / 4, "s"
state u = 100 * coordinates([4, 11], 0) + coordinates([4, 11], 1)
describe(u, units='"K", hot', long_name="<img src=x> heat")
probe count = time()
"""
TICKS = """
const stage = arguments[0].querySelector(".stage").getBoundingClientRect();
return [...arguments[0].querySelectorAll(`.ticks.${arguments[1]} i`)].map((mark) => {
  const { x, y } = mark.getBoundingClientRect();
  const at = arguments[1] === "x" ? (x - stage.x) / stage.width : (y - stage.y) / stage.height;
  return [Number(mark.parentElement.textContent), at];
});
"""
MAGENTA = [255, 0, 200]
PIXELS = """
const canvas = arguments[0];
const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
const bytes = Array.from(data, (byte) => String.fromCharCode(byte)).join("");
return [canvas.height, canvas.width, btoa(bytes)];
"""


class Viewer(ServeTest):
    @classmethod
    def setUpClass(cls):
        options = webdriver.ChromeOptions()
        # Containers lack what the sandbox needs. No name resolves, so nothing leaves the machine.
        for flag in "headless=new", "no-sandbox", "disable-dev-shm-usage", "window-size=1440,1200":
            options.add_argument("--" + flag)
        options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        cls.browser = webdriver.Chrome(
            options=options, service=Service(shutil.which("chromedriver"))
        )
        cls.addClassCleanup(cls.browser.quit)

    def tearDown(self):
        if folder := os.environ.get("TEST_SCREENSHOTS"):
            self.browser.save_screenshot(f"{folder}/{self._testMethodName}.png")
        self.browser.get("about:blank")
        # Refused requests are expected. Exceptions and breaches of the content policy are not.
        errors = [
            entry for entry in self.browser.get_log("browser") if entry["source"] != "network"
        ]
        self.assertEqual(errors, [])

    def open(self, fragment=""):
        self.browser.get(self.url + fragment)
        self.expect("#state", "paused")

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def find(self, selector):
        return self.wait_until(lambda: self.all(selector))[0]

    def text(self, selector):
        script = "return document.querySelector(arguments[0])?.innerText ?? ''"
        return self.browser.execute_script(script, selector)

    def expect(self, selector, pattern):
        try:
            self.wait_until(lambda: re.fullmatch(pattern, self.text(selector), re.DOTALL))
        except AssertionError:
            self.fail(f"{selector} has {self.text(selector)!r}, and not {pattern!r}")

    def type(self, selector, text):
        self.find(selector).send_keys(Keys.CONTROL, "a", Keys.NULL, text, Keys.ENTER)

    def move_to(self, name, down, across, actions=None):
        stage = self.find(f"[data-name={name}] .stage")
        offset = (across - 0.5) * stage.size["width"], (down - 0.5) * stage.size["height"]
        actions = actions or ActionChains(self.browser, duration=0)
        return actions.move_to_element_with_offset(stage, *map(round, offset))

    def expect_under_pointer(self, name, down, across, text):
        self.move_to(name, down, across).perform()
        self.expect(f"[data-name={name}] .pointed", re.escape(text))

    def pixels(self, name, layer=0):
        self.expect(f"[data-name={name}] .snapshot-time", ".+")
        canvas = self.all(f"[data-name={name}] .stage canvas")[layer]
        rows, columns, data = self.browser.execute_script(PIXELS, canvas)
        return np.frombuffer(base64.b64decode(data), np.uint8).reshape(rows, columns, 4)

    def count_magenta(self, name):
        return (self.pixels(name)[..., :3] == MAGENTA).all(2).sum()

    def choose(self, name, label, choice):
        Select(self.find(f"[data-name={name}] [aria-label='{label}']")).select_by_visible_text(
            choice
        )

    def press(self, name, button):
        self.find(f"[data-name={name}] .tools .{button}").click()

    def type_range(self, name, low, high):
        for end, text in ("Lower", low), ("Upper", high):
            self.type(f"[data-name={name}] .tools [aria-label^={end}]", Keys.DELETE + text)

    def ticks(self, name, direction):
        """The values at an axis's ticks, and their positions as fractions of the stage."""
        frame = self.find(f"[data-name={name}] .frame")
        values, positions = np.array(self.browser.execute_script(TICKS, frame, direction)).T
        self.assertGreater(len(values), 1)
        return values, positions

    def line_in(self, name):
        """Where a plot's first line is drawn, and the values at each row and column of pixels."""
        pixels = self.pixels(name).astype(int)
        is_drawn = (np.abs(pixels[..., :3] - [94, 234, 212]).max(2) < 20) & (pixels[..., 3] > 120)
        fits = [np.polyfit(*self.ticks(name, direction)[::-1], 1) for direction in "yx"]
        places = [(np.arange(length) + 0.5) / length for length in is_drawn.shape]
        return is_drawn, *map(np.polyval, fits, places)

    def save(self, name, choice, file_name):
        behaviour = {"behavior": "allow", "downloadPath": str(self.folder)}
        self.browser.execute_cdp_cmd("Browser.setDownloadBehavior", behaviour)
        self.choose(name, "Save", choice)
        path = self.folder / file_name
        self.wait_until(lambda: path.exists() and path.stat().st_size)
        return path

    def save_table(self, *arguments):
        titles, *rows = csv.reader(self.save(*arguments).read_text().splitlines())
        return titles, np.array(rows, float)

    def test_run_pause_step_and_reset(self):
        self.serve(self.model(COUNTER), HOST)
        self.open()
        self.expect("[data-name=total] .latest", "0")
        self.type("#count", "5")
        self.find("#step").click()
        self.expect("#time", "5")
        self.expect("[data-name=total] .latest", "8000")
        self.find("#run").click()
        self.expect("#rate", "[1-9].*")
        self.expect("[data-name=u] .snapshot-time", r"t = \d[\d,]+")
        self.find("#run").click()
        self.expect("#state", "paused")
        time = self.status()["time"]
        self.expect("#time", f"{time:,}")
        self.expect("[data-name=total] .snapshot-time", f"t = {time:,}")
        self.move_to("total", 0.5, 0.003).perform()
        self.expect("[data-name=total] .pointed", r"steps? 0\S*\ntotal: 0.*")
        self.find("#reset").click()
        self.expect("[data-name=total] .latest", "0")

        self.type("#count", "1000000000")
        self.find("#step").click()
        self.expect("#state", "stepping")
        self.find("#run").click()
        self.expect("#state", "paused")

    def test_params(self):
        self.serve(self.model(COUNTER), HOST)
        self.open()
        box = self.find("[data-name=rate] input")
        self.wait_until(lambda: box.get_property("value") == "1")
        self.find("[data-name=rate] [type=range]").send_keys(Keys.END)
        self.wait_until(lambda: self.read("rate") == 2)
        self.type("[aria-label='gains[1]']", "-0.5")
        self.wait_until(lambda: list(self.read("gains")) == [1, -0.5])
        self.type("[data-name=rate] input", "500")
        self.expect("[data-name=rate] .problem", ".*<i>too high</i>.*")
        self.wait_until(lambda: box.get_property("value") == "2")
        self.api("PUT", "params/rate", {"value": 7})
        self.wait_until(lambda: box.get_property("value") == "7")

    def test_each_kind_of_field(self):
        self.serve(self.model(KINDS), HOST)
        self.open()
        self.assertEqual(
            self.pixels("ramp")[[0, -1], [0, -1], :3].tolist(), [[68, 1, 84], [253, 231, 37]]
        )
        self.expect("[data-name=ramp] .scale", r"0\s+3131")
        self.expect_under_pointer("ramp", 8.5 / 32, 20.5 / 32, "[8, 20] = 820")
        self.choose("ramp", "Colour map", "gray")
        self.assertEqual(self.pixels("ramp")[-1, -1].tolist(), [255] * 4)

        self.assertEqual(self.pixels("colour")[0, [0, -1], :3].tolist(), [[255, 0, 0], [0, 255, 0]])

        # The lower half points down, so its arrows fill more of the rows than of the columns.
        upper, lower = np.array_split(self.pixels("flow", layer=1)[..., 3] > 0, 2)
        self.assertFalse(upper[:-20].any())
        self.assertGreater(lower.any(axis=1).mean(), lower.any(axis=0).mean())
        self.expect_under_pointer("flow", 30.5 / 32, 1.5 / 32, "[30, 1] = (1, 0)")

        wave = self.pixels("wave")[..., :3]
        self.assertFalse(wave[0].any())
        self.assertNotEqual(wave[-1, 0].tolist(), wave[-1, -1].tolist())
        self.expect_under_pointer("wave", 30.5 / 32, 1.5 / 32, "[30, 1] = 2+0j")
        self.choose("wave", "Show", "magnitude")
        np.testing.assert_array_equal(*self.pixels("wave")[-1, [0, -1]])

        self.expect_under_pointer("cube", 3.5 / 8, 0.5 / 8, "[2, 3, 0] = 203")
        self.find("[data-name=cube] [type=range]").send_keys(Keys.END)
        self.expect_under_pointer("cube", 3.5 / 8, 1.5 / 8, "[4, 3, 1] = 403")
        self.choose("cube", "Axis", "axis 1")
        self.expect_under_pointer("cube", 1.5 / 5, 0.5 / 8, "[1, 4, 0] = 104")

        self.assertTrue(self.pixels("line").any())
        self.expect_under_pointer("line", 0.5, 0.75, "[6] = 36")

    def test_the_brush_paints_a_stroke_into_a_large_state_that_is_shown_reduced(self):
        self.serve(self.model("state u = zeros([600, 1100])"), HOST)
        self.open()
        self.assertEqual(self.pixels("u").shape[:2], (300, 367))
        self.move_to("u", 0.2, 0.2).click().perform()
        self.find("#brush").click()
        self.type("#brush-value", "3")
        self.type("#brush-radius", "10")
        self.move_to(
            "u", 0.5, 0.75, self.move_to("u", 0.5, 0.25).click_and_hold()
        ).release().perform()
        self.wait_until(lambda: (self.read("u", "300,275:825") == 3).all())
        self.assertAlmostEqual(np.count_nonzero(self.read("u")), 20 * 550 + 300, delta=700)
        self.expect("[data-name=u] .scale", r"0\s+3")

        self.find("[data-name=u] .hold").click()
        self.api("PUT", "fields/u", npy(np.tile([np.nan, 9], (600, 550))))
        self.expect("[data-name=u] .problem", "NaN or infinite.*")
        self.expect("[data-name=u] .scale", r"0\s+3")

    def test_an_ensemble_of_cubes_is_sliced_and_painted(self):
        model = self.model("param level = 0\nstate u = level + coordinates([4, 5, 5], 0)")
        self.serve(model, HOST, "--sweep=level=10,20,30")
        self.open()
        self.expect_under_pointer("u", 0.5, 0.5, "[0, 2, 2, 2] = 12\nmember 0: level = 10")
        Select(self.find("[aria-label=Member]")).select_by_visible_text("member 2: level = 30")
        self.expect_under_pointer("u", 0.1, 0.5, "[2, 2, 0, 2] = 32\nmember 2: level = 30")
        self.api(
            "POST", "fields/u/paint", {"points": [[2, 2, 0, 2]], "radius": [0, 0, 0, 1], "value": 7}
        )
        self.expect_under_pointer("u", 0.1, 0.7, "[2, 2, 0, 3] = 7\nmember 2: level = 30")

    def test_zooming_fetches_the_points_that_were_left_out(self):
        self.serve(self.model("probe x = coordinates([1600, 1600], 1)"), HOST)
        self.open()
        self.expect("[data-name=x] .scale", r"0\s+1599")
        self.expect("[data-name=x] .notes", "Subsampled: 1 point in 4×4 is drawn.*max 1599.*")
        self.move_to("x", 0.5, 0.5).double_click().perform()
        self.expect("[data-name=x] .scale", r"(59|60)\d\s+(99|100)\d")
        self.assertEqual(self.pixels("x").shape[:2], (400, 400))
        self.assertNotIn("Subsampled", self.text("[data-name=x] .notes"))
        grab = self.move_to("x", 0.5, 0.75).click_and_hold()
        self.move_to("x", 0.5, 0.25, grab).release().perform()
        self.expect("[data-name=x] .scale", r"(79|80)\d\s+(119|120)\d")
        self.find("[title='Show the whole field']").click()
        self.expect("[data-name=x] .scale", r"0\s+1599")

    def test_a_plot_over_time_shows_every_step(self):
        model = """
sine = sin(time() * (2 * np.pi / 100))
probe wave = where(time() == 60001, sqrt(sine - 2), sine + 3 * (time() == 40025))
"""
        self.serve(self.model(model), DEVICE)
        self.open()
        self.api("POST", "step", {"count": 82296})
        self.browser.refresh()
        self.expect("[data-name=wave] .snapshot-time", "t = 82,296")
        self.expect("[data-name=wave] .problem", "NaN or infinite: 1 .*steps 59,904–60,031.")
        self.assertNotIn("Not recorded", self.text("[data-name=wave] .notes"))
        is_drawn, values, steps = self.line_in("wave")
        ordinary = (steps > 500) & (steps < 82000) & (np.abs(steps - 60001) > 1000)
        self.assertTrue(is_drawn[np.abs(values) < 0.9][:, ordinary].all())
        self.assertFalse(is_drawn[values < -1.1].any())
        np.testing.assert_allclose(np.mean(steps[is_drawn[values > 3.8].any(0)]), 40025, atol=400)
        marked = (self.pixels("wave")[2, :, :3] == MAGENTA).all(1)
        np.testing.assert_allclose(np.mean(steps[marked]), 60001, atol=400)

        titles, table = self.save_table("wave", "history (CSV)", "wave-82296-history.csv")
        self.assertEqual(titles[:4], ["first step", "last step", "least wave", "greatest wave"])
        np.testing.assert_allclose([table[:, 2].max(), table[:, 3].max()], [-1, 4], atol=1e-2)

    def test_steps_that_were_not_recorded_are_a_gap(self):
        self.serve(self.model("probe n = time()"), HOST)
        self.api("POST", "step", {"count": 100})
        self.api("POST", "record", {"fields": ["n"], "seconds": 0})
        self.wait_until(lambda: not self.api("POST", "record")["fields"])
        self.api("POST", "step", {"count": 100})
        self.open()
        self.api("POST", "step", {"count": 100})
        self.expect("[data-name=n] .notes", ".*max 300.*Not recorded.*steps 0–99, 101–199.")
        is_drawn, _, steps = self.line_in("n")
        self.assertFalse(is_drawn[:, (steps > 105) & (steps < 195)].any())
        self.assertTrue(is_drawn[:, (steps > 205) & (steps < 295)].any(0).all())

    def test_what_a_picture_or_a_line_skips_is_counted(self):
        model = "state u = zeros([2, 600, 1100])\nstate line = zeros([100000])"
        model += "\nprobe long = where(np.arange(600000) == 400001, np.nan, 0)"
        self.serve(self.model(model), HOST)
        u, line = np.zeros((2, 600, 1100), np.float32), np.zeros(100000)
        u[0, 301, 502], u[1, 303, 7], u[1, 1, 1], line[77777] = np.nan, np.inf, 5, 1
        self.api("PUT", "fields/u", npy(u))
        self.api("PUT", "fields/line", npy(line))
        self.open()
        found = r"NaN or infinite: 1 NaN and 1 infinite in the whole field.*\[0, 301, 502\]."
        self.expect("[data-name=u] .problem", found)
        self.expect("[data-name=u] .notes", "Subsampled: 1 point in 2×3 .*max 5 in this part.*")
        self.expect("[data-name=u] .scale", r"0\s+5")
        self.assertEqual(self.count_magenta("u"), 0)
        self.press("u", "reveal")
        self.wait_until(lambda: self.count_magenta("u") == 1)

        is_drawn, values, places = self.line_in("line")
        np.testing.assert_allclose(np.mean(places[is_drawn[values > 0.9].any(0)]), 77777, atol=500)
        self.expect("[data-name=long] .problem", r".*\[400001\].")
        marked = (self.pixels("long")[2, :, :3] == MAGENTA).all(1)
        np.testing.assert_allclose(np.mean(self.line_in("long")[2][marked]), 400001, atol=4000)

    def test_axes_units_and_the_clock(self):
        self.serve(self.model(DESCRIBED), HOST)
        self.open()
        self.api("POST", "step", {"count": 10})
        self.expect("#clock", "2.5 s")
        self.expect("[data-name=count] .snapshot-time", "step 10")
        self.assertEqual([card.text for card in self.all(".card h3")], ["u", "count"])
        self.expect("[data-name=count] .title.x", r"t \(s\)")
        is_drawn, counts, times = self.line_in("count")
        rows, columns = np.nonzero(is_drawn)
        np.testing.assert_allclose(times[columns], counts[rows] / 4, atol=0.05)

        titles = [self.text(f"[data-name=u] {x}") for x in (".title.y", ".title.x", ".long-name")]
        self.assertEqual(titles, ["y (=km)", "x (<b>m</b>)", "<img src=x> heat"])
        self.assertEqual(self.text("[data-name=u] .colour-bar .title"), 'u ("K", hot)')
        self.assertEqual(self.all(".card b, .card img"), [])
        self.expect(
            "[data-name=u] .notes", "At t = 2.5 s. Not to scale: x is unevenly spaced. Min.*"
        )
        y, x = np.linspace(40, 10, 4), np.arange(11.0) ** 2
        for direction, axis in ("y", y), ("x", x):
            values, positions = self.ticks("u", direction)
            found = np.interp(positions * len(axis) - 0.5, np.arange(len(axis)), axis)
            np.testing.assert_allclose(found, values, atol=0.6)
        text = '[1, 3] = 103 "K", hot\ny = 30 =km, x = 9 <b>m</b>'
        self.expect_under_pointer("u", 1.5 / 4, 3.5 / 11, text)

        titles, table = self.save_table("u", "shown part (CSV)", "u-10-part.csv")
        self.assertEqual(titles, ["y (=km)", "x (<b>m</b>)", 'u ("K", hot)'])
        expected = [*np.meshgrid(y, x, indexing="ij"), self.read("u")]
        np.testing.assert_allclose(table, np.reshape(expected, (3, -1)).T, rtol=1e-6)

    def test_a_stretched_axis_has_ticks_throughout(self):
        model = (
            "axis y = np.arange(9)\naxis x = 10 ** np.linspace(-4, 4, 33)\nprobe u = y[:, None] + x"
        )
        self.serve(self.model(model), HOST)
        self.open()
        self.expect("[data-name=u] .notes", "Not to scale.*")
        values, positions = self.ticks("u", "x")
        np.testing.assert_allclose(np.log10(values), (33 * positions - 0.5) / 4 - 4, atol=0.05)
        self.assertLess(np.diff([0, *sorted(positions), 1]).max(), 0.2)

    def test_a_clock_that_cannot_be_the_axis_gives_way_to_steps(self):
        model = "param dt = 1\nclock t = 5 + time() * dt\nprobe n = 1 * t"
        self.serve(self.model(model), HOST, "--sweep=dt=2,3,0")
        self.open()
        self.api("POST", "step", {"count": 10})
        self.expect("[data-name=n] .notes", ".*Min 5, max 25.*")
        self.expect("[data-name=n] .title.x", "t")
        self.choose("n", "View", "all over time")
        self.expect("[data-name=n] .notes", ".*counts steps, since the members' clocks differ.*")
        self.expect("[data-name=n] .title.x", "step")
        self.choose("n", "View", "over time")
        self.find("#members [type=range]").send_keys(Keys.END)
        self.expect("[data-name=n] .notes", ".*since the clock does not keep rising.*")
        titles, _ = self.save_table("n", "history (CSV)", "n-member2-10-history.csv")
        self.assertEqual(titles[:3], ["first step", "last step", "least n"])

    def test_a_rising_coordinate_points_upwards(self):
        model = "axis y = np.arange(4)\naxis x = np.arange(4)\nstate u = coordinates([4, 4], 0)"
        self.serve(self.model(model), HOST)
        self.open()
        self.expect_under_pointer("u", 0.1, 0.1, "[3, 0] = 3\ny = 3, x = 0")
        values, positions = self.ticks("u", "y")
        np.testing.assert_allclose(values, 3.5 - 4 * positions, atol=0.05)
        shown = io.BytesIO(self.find("[data-name=u] .stage").screenshot_as_png)
        for file in shown, self.save("u", "picture (PNG)", "u-0-picture.png"):
            pixels = np.array(Image.open(file))
            column = pixels[:, pixels.shape[1] // 2, :3].tolist()
            self.assertLess(column.index([253, 231, 37]), column.index([68, 1, 84]))
        self.press("u", "flip")
        self.expect_under_pointer("u", 0.1, 0.1, "[0, 0] = 0\ny = 0, x = 0")

    def test_typed_ranges_and_log_scales(self):
        values = np.array([-1, 0, 1, 10, 100, 1000, 10000.0])
        np.save(self.folder / "line", values)
        np.save(self.folder / "u", [values, values])
        self.serve(self.model("state u = load('u.npy')\nstate line = load('line.npy')"), HOST)
        self.open()
        self.choose("u", "Colour map", "gray")
        self.type_range("u", "0", "200")
        self.expect("[data-name=u] .scale", r"0\s+200")
        np.testing.assert_allclose(
            self.pixels("u")[0, :, 0], np.interp(values, [0, 200], [0, 255]), atol=1
        )
        self.press("u", "log")
        self.expect("[data-name=u] .problem", "The typed range is not used.*")
        self.type_range("u", "", "")
        self.expect("[data-name=u] .notes", ".*Grey: 4 of the points drawn are 0 or less.")
        self.expect("[data-name=u] .problem", "")
        np.testing.assert_allclose(self.pixels("u")[0, 2:, 0], np.linspace(0, 255, 5), atol=1)
        self.assertEqual(self.pixels("u")[0, :2, :3].tolist(), [[96, 102, 114]] * 2)

        self.press("line", "log")
        self.expect("[data-name=line] .notes", ".*0 or less.*not drawn.")
        powers, positions = self.ticks("line", "y")
        np.testing.assert_allclose(np.corrcoef(np.log(powers), positions)[0, 1], -1, atol=1e-4)

    def test_profiles_and_saved_files_have_every_point(self):
        u = np.random.default_rng(4).random((900, 1100), np.float32)
        np.save(self.folder / "u", u)
        self.serve(self.model("state u = load('u.npy')"), HOST)
        self.open()
        self.expect("[data-name=u] .notes", "Subsampled.*")
        np.testing.assert_array_equal(
            np.load(self.save("u", "shown part (.npy)", "u-0-part.npy")), u
        )
        self.press("u", "profile")
        self.expect("[data-name=u] .notes", ".*Profile of 1,100 points.*")
        self.type("[aria-label^='First point']", "899, 1")
        self.type("[aria-label^='Last point']", "0, 900")
        self.expect("[data-name=u] .notes", ".*Profile of 900 points.*")
        _, table = self.save_table("u", "profile (CSV)", "u-0-profile.csv")
        rows, columns = np.arange(899, -1, -1), np.arange(1, 901)
        np.testing.assert_array_equal(np.float32(table.T), [rows, columns, u[rows, columns]])

        grab = self.move_to("u", 0.25, 0.5).click_and_hold()
        self.move_to("u", 0.75, 0.505, grab).release().perform()
        self.expect("[data-name=u] .notes", r".*Profile of 4[45]\d points.*")
        self.expect("[data-name=u] .profile-plot .title.x", "axis 0")

        self.type_range("u", "2", "3")
        picture = np.array(Image.open(self.save("u", "picture (PNG)", "u-0-picture.png")))
        stage = self.find("[data-name=u] .stage").size
        lowest = (picture[..., :3] == [68, 1, 84]).all(2).sum()
        self.assertAlmostEqual(lowest / (4 * stage["width"] * stage["height"]), 1, delta=0.03)

    def test_members_over_time(self):
        model = "param k = 1\nstate n = 0\nn <== n + k\ndescribe(n, units='m')"
        model += "\nstate t = 0\nclock t\nt <== t + 0.5 + 0 * k"
        self.serve(self.model(model), HOST, "--sweep=k=2,5", "--members=2")
        self.open()
        self.api("POST", "step", {"count": 10})
        self.expect("[data-name=n] .latest", "20 m")
        self.find("#members [type=range]").send_keys(Keys.END)
        self.expect("#members .sweeps", "k = 5")
        self.expect("[data-name=n] .notes", "This is member 3: k = 5. Min 0 m, max 50 m.*")
        self.choose("n", "View", "all over time")
        self.expect("[data-name=n] .legend", r"n \(member 0: k = 2\).*n \(member 3: k = 5\)")
        self.expect("[data-name=n] .title.x", "t")

    def test_a_matrix_param_has_rows_and_columns(self):
        model = f"param m = [[1, 2, 3], [4, 5, 6]]\nparam big = {np.eye(13).tolist()}"
        model += "\nparam small = -1.2345678e-12\nparam row = [1, -1.2345678e-12, 3, 4]"
        self.serve(self.model(model), HOST)
        self.open()
        places = [box.location for box in self.all("[data-name=m] .matrix input")]
        ranks = [np.unique([one[axis] for one in places], return_inverse=True)[1] for axis in "yx"]
        np.testing.assert_array_equal(ranks, np.indices((2, 3)).reshape(2, -1))
        boxes = self.all("[data-name=row] .matrix input")
        self.assertEqual([box.location["y"] for box in boxes], [boxes[0].location["y"]] * 4)
        for box in boxes[1], self.find("[data-name=small] input"):
            self.wait_until(lambda box=box: box.get_property("value").endswith("e-12"))
            self.assertEqual(box.get_property("scrollWidth"), box.get_property("clientWidth"))
        rows = self.find("[data-name=big] textarea")
        self.wait_until(lambda: len(rows.get_property("value").splitlines()) == 13)
        self.type("[aria-label='m[1, 0]']", "9")
        self.wait_until(lambda: self.read("m").tolist() == [[1, 2, 3], [9, 5, 6]])
        rows.send_keys(Keys.CONTROL, Keys.END, Keys.NULL, "5", Keys.TAB)
        self.wait_until(lambda: self.read("big")[-1, -1] == 15)

    def test_a_large_circuit_fits_the_window(self):
        chain = "v = v / field_reduce_sum(v + 1)\n" * 16
        self.serve(self.model(f"state u = zeros([300, 300])\nv = u\n{chain}u <== v"), DEVICE)
        self.open()
        self.find("#show-circuit").click()
        self.assertGreater(len(self.all(".kernel")), 15)
        overflow = """return [...document.querySelectorAll("main, .pane")].some((one) =>
            one.scrollWidth > one.clientWidth || one.scrollHeight > one.clientHeight)"""
        self.wait_until(lambda: self.find("#circuit svg").get_attribute("width"))
        self.assertFalse(self.browser.execute_script(overflow))
        self.assertGreater(self.find(".field > rect").size["height"], 22)
        self.find("[aria-label='Zoom in']").click()
        self.assertTrue(self.browser.execute_script(overflow))
        self.find("[aria-label='Fit the window']").click()
        self.assertFalse(self.browser.execute_script(overflow))

    def test_the_circuit_and_its_limit(self):
        model = "state a = zeros([8])\nstate b = a\nstate c = a\nboth = a + b\na <== sq(both)"
        self.serve(self.model(model), HOST, "--max-layout-probed-fields=2")
        self.open()
        self.assertEqual([card.text for card in self.all(".card h3")], ["a", "b"])
        self.type("#filter", "c")
        self.expect(".card h3", "c")
        self.find("#show-circuit").click()
        self.expect("#circuit .hint", ".*first 2 of 3 fields.*")
        self.assertIn("both", [value.text for value in self.all(".kernel .value")])
        counts = [len(self.all(part)) for part in (".field:not(.next)", ".edge", ".edge.feedback")]
        self.assertEqual(counts, [2, 3, 1])

    def test_a_failure_is_shown_as_text(self):
        spoil, mend = self.serve_with_fragile_sensor("<img src=x>.npy", HOST)
        self.open()
        spoil()
        self.find("#reset").click()
        self.expect("#alert", "The simulation has failed.*<img src=x>.npy.*")
        self.assertEqual(self.all("#alert img"), [])
        mend()
        self.find("#reset").click()
        self.wait_until(lambda: not self.find("#alert").is_displayed())
        self.terminate()
        self.expect("#alert", "The server does not answer.*")

    def test_the_token_comes_from_a_form_or_the_fragment(self):
        self.serve(self.model(COUNTER), HOST, "--token=open+sesame=")
        self.browser.get(self.url)
        self.wait_until(self.find("#login").is_displayed)
        self.type("#token", "open+sesame=")
        self.expect("#state", "paused")
        self.browser.execute_script("sessionStorage.clear()")
        self.browser.get("about:blank")
        self.open("#token=open+sesame=")
        self.assertEqual(self.browser.current_url, self.url)
