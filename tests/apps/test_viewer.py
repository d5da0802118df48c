"""The viewer, in headless Chromium. TEST_SCREENSHOTS names a folder for a picture of each test."""

import base64
import os
import re
import shutil

import numpy as np
from harness import HOST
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
        self.expect(f"[data-name={name}] .snapshot-time", "t = .*")
        canvas = self.all(f"[data-name={name}] .stage canvas")[layer]
        rows, columns, data = self.browser.execute_script(PIXELS, canvas)
        return np.frombuffer(base64.b64decode(data), np.uint8).reshape(rows, columns, 4)

    def choose(self, name, label, choice):
        Select(self.find(f"[data-name={name}] [aria-label='{label}']")).select_by_visible_text(
            choice
        )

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
        self.expect_under_pointer("total", 0.5, 0.01, "at time 0: 0")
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
        self.type("[data-name=gains] input:nth-of-type(2)", "-0.5")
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
        self.expect_under_pointer("u", 0.5, 0.5, "[1, 2, 2, 2] = 22")
        self.find("[data-name=u] [aria-label='Axis 0']").send_keys(Keys.ARROW_RIGHT)
        self.expect_under_pointer("u", 0.1, 0.5, "[2, 2, 0, 2] = 32")
        self.api(
            "POST", "fields/u/paint", {"points": [[2, 2, 0, 2]], "radius": [0, 0, 0, 1], "value": 7}
        )
        self.expect_under_pointer("u", 0.1, 0.7, "[2, 2, 0, 3] = 7")

    def test_zooming_fetches_the_points_that_were_left_out(self):
        self.serve(self.model("probe x = coordinates([1600, 1600], 1)"), HOST)
        self.open()
        self.expect("[data-name=x] .scale", r"0\s+1596")
        self.move_to("x", 0.5, 0.5).double_click().perform()
        self.expect("[data-name=x] .scale", r"(59|60)\d\s+(99|100)\d")
        self.assertEqual(self.pixels("x").shape[:2], (400, 400))
        grab = self.move_to("x", 0.5, 0.75).click_and_hold()
        self.move_to("x", 0.5, 0.25, grab).release().perform()
        self.expect("[data-name=x] .scale", r"(79|80)\d\s+(119|120)\d")
        self.find("[title='Show the whole field']").click()
        self.expect("[data-name=x] .scale", r"0\s+1596")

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
