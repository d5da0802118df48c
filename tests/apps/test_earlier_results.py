"""Commands that could replace what an earlier run, or a concurrent one, has written."""

import signal

import h5py
import numpy as np
from harness import HOST, CommandTest

COUNTER = "param rate = 1\nstate c = 0\nc <== c + rate\nprobe d = 2 * c\nsensor s = 0"


class EarlierResults(CommandTest):
    def setUp(self):
        super().setUp()
        self.run_words = ["run", self.model(COUNTER), HOST]

    def go(self, words, **options):
        return self.pinion(*self.run_words, *words.split(), **options)

    def files(self):
        paths = [path for path in self.folder.iterdir() if path.suffix != ".part"]
        return {path.name: path.read_bytes() for path in paths}

    def refused_without_loss(self, words, *mentions):
        before = self.files()
        self.refused([*self.run_words, *words.split()], *mentions)
        self.assertEqual(self.files(), before)

    def datasets(self, name):
        with h5py.File(self.folder / name) as file:
            return {key: file[key][()].tolist() for key in file}

    def waiting(self, words, steps):
        """A run that has taken some steps, and waits for a frame from standard input."""
        process = self.start(*self.run_words, "--sensor=s=-", "--print=c@1", *words.split())
        process.stdin.write(bytes(4 * (steps + 1)))
        process.stdin.flush()
        for _ in range(steps + 2):
            self.assertTrue(process.stdout.readline())
        return process

    def test_a_resumed_run_replaces_no_series(self):
        for name in "c.h5", "c.npy", "c.csv":
            self.go(f"--steps=100 --save=c@10={name} --checkpoint=k.h5")
            for save in "c@20", "c":
                self.refused_without_loss(f"--steps=200 --resume=k.h5 --save={save}={name}", "c@10")
            self.go("--steps=105 --resume=k.h5 --checkpoint=near.h5")
            self.go("--steps=150 --resume=near.h5 --checkpoint=far.h5")
            for save, cause in ("c@10", "lacks step 110"), ("c@20", "c@10"):
                self.refused_without_loss(
                    f"--steps=200 --resume=far.h5 --save={save}={name}", cause
                )
            self.go(f"--steps=200 --resume=near.h5 --save=c@10={name}")
            np.testing.assert_array_equal(self.frames_through_pinion(name), range(0, 201, 10))
            self.model(COUNTER)

    def test_a_resumed_run_keeps_the_other_series_of_a_file(self):
        self.go("--steps=2 --save=c@1=r.h5 --save=d@1=r.h5 --checkpoint=k.h5")
        self.go("--steps=3 --save=c@1=r.h5:/c --save=rate=r.h5 --resume=k.h5")
        self.assertEqual(self.datasets("r.h5"), {"c": [0, 1, 2, 3], "d": [0, 2, 4], "rate": 1})
        self.go("--steps=4 --save=c@1=r.h5 --resume=k.h5")
        self.assertEqual(self.datasets("r.h5")["d"], [0, 2, 4])

    def test_a_series_of_another_run_is_neither_continued_nor_lost(self):
        self.go("--steps=4 --save=c@2=c.npy --checkpoint=k.h5")
        self.go("--steps=4 --save=c@2=c.npy --save=c@2=other.h5 --set=rate=3")
        self.refused_without_loss(
            "--steps=8 --resume=k.h5 --save=c@2=c.npy", "not those of the run"
        )
        self.refused_without_loss("--steps=8 --resume=k.h5 --save=c@2=other.h5", "from step 0")
        for _ in range(2):
            self.go("--steps=8 --resume=k.h5 --save=c@2=rest.h5")
            self.assertEqual(self.datasets("rest.h5"), {"c": [6, 8]})

    def test_a_forgotten_resume_leaves_an_unfinished_run_alone(self):
        words = "--steps=50 --save=c@1=c.npy --checkpoint=k.h5 --checkpoint-every=2"
        for number in signal.SIGKILL, signal.SIGTERM:
            process = self.waiting(words, 5)
            process.send_signal(number)
            process.wait()
            self.refused_without_loss(words, "k.h5", "not finished", "--resume k.h5")
            self.assertIn("sensor 's'", self.go(f"{words} --resume=k.h5").stderr)
            np.testing.assert_array_equal(self.load("c.npy"), range(51))
            self.assertEqual(self.go(words).stderr, "")
        self.assertIn("will replace k.h5", self.go("--steps=9 --checkpoint=k.h5").stderr)

    def test_two_runs_cannot_share_a_checkpoint(self):
        self.waiting("--checkpoint=k.h5", 1)
        self.refused_without_loss("--steps=1 --checkpoint=k.h5", "another run is writing")

    def test_runs_at_once_all_add_their_datasets(self):
        names = "abcdef"
        runs = [self.waiting(f"--steps=2 --save=c@1=r.h5:/{name}", 1) for name in names]
        for process in runs:
            process.stdin.write(bytes(4))
            process.stdin.flush()
        self.assertEqual([process.wait() for process in runs], [0] * len(names))
        self.assertEqual(self.datasets("r.h5"), dict.fromkeys(names, [0, 1, 2]))
        with h5py.File(self.folder / "r.h5") as file:
            self.assertEqual([file[name].attrs["every"] for name in names], [1] * len(names))
        self.assertEqual(list(self.folder.glob(".*")), [])

    def test_an_output_replaces_no_input_that_it_does_not_name(self):
        (self.folder / "log.csv").write_text("a,b\n1,2\n")
        self.go("--steps=1 --checkpoint=k.h5")
        self.refused_without_loss("--steps=2 --resume=k.h5 --save=c=./k.h5", "the checkpoint")
        self.refused_without_loss("--sensor=s=log.csv:a --save=c=log.csv", "reads a part")
        with h5py.File(self.folder / "d.h5", "w") as file:
            file["in"] = [5, 6]
        self.go("--sensor=s=d.h5:/in --save=c=d.h5")
        self.go("--steps=1 --save=rate=d.h5 --save=d=d.h5:/out")
        self.assertEqual(self.datasets("d.h5"), {"in": [5, 6], "c": 1, "rate": 1, "out": 2})

    def test_no_file_of_a_run_replaces_the_model_a_checkpoint_or_a_series(self):
        (self.folder / "log.csv").write_text("a,b\n1,2\n")
        self.go("--steps=2 --save=c@1=r.h5 --save=c@1=c.npy --checkpoint=k.h5")
        for option in "report", "trace", "checkpoint":
            self.refused_without_loss(f"--steps=1 --{option}={self.run_words[1]}", "of the model")
            self.refused_without_loss(f"--steps=4 --resume=k.h5 --{option}=c.npy", "c@1")
        for words, cause in [
            ("--trace=c.npy --save=c=c.npy", "two outputs"),
            ("--trace=k.h5", "the checkpoint"),
            ("--save=c=k.h5:/extra", "the checkpoint"),
            ("--checkpoint=r.h5", "other data"),
            ("--load=c=log.csv:a --save=c=log.csv", "reads a part"),
        ]:
            self.refused_without_loss(f"--steps=1 {words}", cause)

    def test_a_file_keeps_the_datasets_beside_one_that_was_loaded_or_resumed(self):
        self.go("--steps=2 --save=c=r.h5 --save=d=r.h5 --checkpoint=k.h5")
        self.go("--steps=3 --resume=k.h5 --save=c=r.h5")
        self.go("--steps=2 --load=c=r.h5:/c --save=c=r.h5")
        self.assertEqual(self.datasets("r.h5"), {"c": 5, "d": 4})

    def test_a_new_checkpoint_leaves_the_journal_of_an_unfinished_one(self):
        process = self.waiting("--save=c@1=c.npy --checkpoint=k.h5 --checkpoint-every=2", 5)
        process.kill()
        process.wait()
        words = "--steps=3 --save=c@1=c.npy --checkpoint=new.h5"
        self.refused_without_loss(words, "k.h5", "not finished")
        (self.folder / "k.h5").unlink()
        self.assertIn("starts c.npy again", self.go(words).stderr)

    def test_a_resumed_run_says_that_it_shortens_a_series(self):
        self.go("--steps=2 --save=c@1=c.npy --checkpoint=k.h5")
        for steps in 9, 9:
            self.assertEqual(self.go(f"--steps={steps} --save=c@1=c.npy --resume=k.h5").stderr, "")
        self.assertIn("after step 8", self.go("--steps=8 --save=c@1=c.npy --resume=k.h5").stderr)

    def test_what_another_run_wrote_meanwhile_is_kept_or_reported(self):
        process = self.waiting("--steps=2 --save=c=r.h5 --save=c@1=s.h5 --save=c=c.npy", 1)
        self.go("--steps=1 --save=d=r.h5 --save=d=s.h5 --save=d=c.npy")
        self.assertIn(b"another program wrote c.npy", process.communicate(bytes(4))[1])
        self.assertEqual(self.datasets("r.h5"), {"c": 2, "d": 2})
        self.assertEqual(self.datasets("s.h5"), {"c": [0, 1, 2], "d": 2})
