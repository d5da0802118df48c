"""Text tables, as NumPy, pandas, R, Fortran, spreadsheets and people write them."""

import numpy as np
from harness import HOST, CommandTest

NAN = np.nan


class Tables(CommandTest):
    def table(self, text, more=""):
        (self.folder / "in.CSV").write_bytes(text if isinstance(text, bytes) else text.encode())
        return self.read_through_pinion("in.CSV", more)

    def test_a_table_reads_the_same_however_it_was_saved(self):
        for text in [
            "1.5,-2,3\n4,5.25,600",
            "\ufeff1.5,-2,3\r\n4,5.25,600\r\n",
            "1.5,-2,3\r4,5.25,600\r",
            "1,5;-2;3\n4;5,25;600\n",
            "sep=;\n1,5;-2;3;\n4;5,25;6E+02;\n",
            '"1,5","-2","3"\n"4","5,25","600"',
            "1,5 -2 3\n4 5,25 600",
            "1,5\t\u22122\t3\r\n4\t5,25\t600\r\n".encode("utf-16"),
            "Run 7, of 2024,,\n,,\nx (m),y 2,z\n1.5, -2, +3\n,,\n\n4, 5.25, 600\n,,\n",
            "Température;;\nx;y;z\n1,5;-2;3\n4;5,25;600".encode("latin-1"),
            ",,,\n,1.5,-2,3\n,4,5.25,600",
            "||\n1.5|-2|3\n| |\n4|5.25|600\n||",
            "sep=:\n::\n1.5:-2:3\n::\n4:5.25:600",
            "# x y z\n1.500000e+00 -2.000000e+00 3.000000e+00\n4.0e+00 5.25e+00 6.0e+02\n",
            "% MATLAB\n   1.5000000e+00\t  -2.0000000e+00\t   3\t\n   4\t   5.25D0\t   600\t\n",
            ",0,1,2\n0,1.5,-2,3\n1,4,5.25,600",
            '"","V1","V2","V3"\n"1",1.5,-2,3\n"2",4,5.25,600',
        ]:
            np.testing.assert_array_equal(
                self.table(text), [[1.5, -2, 3], [4, 5.25, 600]], repr(text)
            )
        np.testing.assert_array_equal(self.table("depth\n1\nNaN\n-Inf\n"), [1, np.nan, -np.inf])
        np.testing.assert_array_equal(self.table("(1+2j),3-4i"), [1 + 2j, 3 - 4j])

    def test_a_column_is_picked_by_name_or_number(self):
        text = (
            'Station 4\nwhen,"rain, mm",note\ndate,mm,\n2024-01-01,0.5,"wet, cold"\n2024-01-02,2,\n'
        )
        for column in "'rain, mm'", 1:
            np.testing.assert_array_equal(self.table(text, f", column={column}"), [0.5, 2])

    def test_an_ambiguous_table_is_refused_with_the_cause(self):
        for text, more, cause in [
            ("", "", "empty"),
            ("a|b\n|||", "", "no row of numbers"),
            ("1,2\n3,4,5", "", "line 2 has 3 cells"),
            ("1,2,3\n4,,6", "", "line 2, column 2 is empty"),
            ("1,2,x\n4,5,6", "", "line 1, column 3 has 'x'"),
            ("1.O\n2", "", "line 1, column 1 has '1.O'"),
            ("1,2\n3,4\ntotal,6", "", "line 3 is a total"),
            (",2\n3,4", "", "line 1, column 1 is empty"),
            ("1,2\n#N/A,4", "", "line 2, column 1 has '#N/A'"),
            ("1,2\n(3),4", "", "'(3)'"),
            ("(1),(2),3\n4,5,6", "", "line 1, column 1 has '(1)'"),
            ("$1,$2\n3,4", "", "line 1, column 1 has '$1'"),
            ("day,rain\n1,n/a\n2,5", ", column='Rain'", "line 2, column 2"),
            ("1.234,5;2\n3;4", "", "thousands"),
            ("1,234\t2\n3\t4", "", "decimals or thousands"),
            ("1,5;2.5", "", "one kind of decimal mark"),
            ("0,5\n1,05", "", "decimal comma"),
            ("day,rain\nMon,1", "", "column="),
            ("day,rain\nMon,1", ", column='rian'", "did you mean 'rain'"),
        ]:
            (self.folder / "in.csv").write_text(text)
            with self.subTest(text):
                self.refused(
                    ["check", self.model(f"state u = load('in.csv'{more})")], "in.csv", cause
                )

    def test_a_name_picks_its_own_column(self):
        for text in [
            '"depth" "speed"\n"1" 10 0.5\n"2" 20 0.75',
            '"speed" "kind"\n"a b" 0.5 "x"\n"c" 0.75 "y z"',
            '"depth","speed"\n"1",10,0.5\n"2",20,0.75',
            "depth speed\n1 10 0.5\n2 20 0.75",
            "depth\tspeed\tkind\nnorth\t10\t0.5\tx\nsouth\t20\t0.75\ty",
            " depth speed\n3 10 0.5\n7 20 0.75",
            "   speed  mean depth\n0   0.50          10\n1   0.75          20",
            "time (s) speed (m / s) height [m]\n0 0.5 7\n1 0.75 8",
            "wind angle  speed  sun\n 10  0.5  7\n 20  0.75  8",
            "# time, speed\n0 0.5\n1 0.75",
            "# time speed\n0,0.5\n1,0.75",
            "# Columns: time speed\n0 0.5\n1 0.75",
            "# the speed of the wind\n# time speed\n0 0.5\n1 0.75",
            "speed\ntime,speed\n0,0.5\n1,0.75",
            "when speed\n2024-01-01 12:00 0.5\n2024-01-01 13:00 0.75",
            "city speed rain\nNew York 0.5 7\nParis 0.75 8",
            "speed\n0.5 m/s\n0.75 m/s",
            "speed note\n0.5 very windy\n0.75",
            'note speed rain\n"" 0.5 7\nx 0.75 8',
            "note,speed\ncalm, then gusts,0.5\ndry,0.75",
            'note,speed\n"calm,\n\n# then ""gusts""",0.5\ndry,0.75',
            'size,speed,rain,bolt\n5" pipe,0.5,7,2" nut\n",0.75,8,x',
            'tag,speed\n"#1",0.5\n"#2",0.75',
            "time,speed,note\ns,-,\n0,0.5,\n1,0.75,",
            "time,speed,\n0,0.5,calm\n1,0.75,",
            "time,speed\n0,0.5\n,\n1,0.75\n,\n",
            "kind,speed\nmean,0.5\nmean,0.75",
            "time speed\n1 0.0 0.5\n2 0.1 0.75",
            "X_Value\tspeed\tComment\n0\t0.5\n1\t0.75",
            "date,speed\n########,0.5\n########,0.75",
            "#### wind ####\nstation,speed\n#YOK,0.5\n#Н/Д,0.75",
            "station,speed\nname,m/s2\n,Avg\nS1,0.5\nS2,0.75",
            "rain;speed\n1,5;0.5\n2,5;0.75",
            "speed\r\r\n0.5\r\r\n0.75\r\r\n",
        ]:
            with self.subTest(text):
                np.testing.assert_array_equal(self.table(text, ", column='speed'"), [0.5, 0.75])
        np.testing.assert_array_equal(self.table("mg,y\nzero,4\n1,5\n2,6", ", column=1"), [4, 5, 6])
        np.testing.assert_array_equal(self.table("Mon,wet,1\nTue,dry,2", ", column=2"), [1, 2])

    def test_labels_of_rows_are_no_column(self):
        for text in [
            '"a" "b"\n"1" 10 0.5\n"2" 20 0.75',
            " a b\n0 10 0.5\n1 20 0.75",
            "    a     b\n0  10  0.50\n1  20  0.75",
            ",a,b\n2024-01-01,10,0.5\n2024-01-02,20,0.75",
        ]:
            np.testing.assert_array_equal(self.table(text), [[10, 0.5], [20, 0.75]], text)
        np.testing.assert_array_equal(self.table("Two words\n0 1 2\n1 3 4"), [[0, 1, 2], [1, 3, 4]])

    def test_a_doubtful_column_or_row_is_refused(self):
        for text, cause in [
            ("time,flux, wall,speed\n0,1.5,2.5", "header on line 1 has 4 names"),
            ("wind angle speed\n1.5 2.5", "header on line 1 has 3 names"),
            ("time speed\n0.5 1.5 2.5\n1.5 2 3", "header on line 1 has 2 names"),
            ("speed\n1,5\n2,25", "decimal marks"),
            ("speed\n1,5\n2\n3,75", "decimal marks"),
            ("day,speed\nMon,1,5\nTue,2,25", "decimal marks"),
            ("speed,rain,speed\n1,2,3", "column 0 on line 1, and of column 2"),
            ("time speed rain\n0 1.5 7\n1     8", "line 3 has 2 cells"),
            ('speed\n1\n""\n3', "line 3 is empty"),
            ('speed\n1\n2\n""\n', "line 4 is empty"),
            ("speed\n1\n\n3\n4", "line 3 is empty"),
            ("speed\n\n2\n3", "line 2 is empty"),
            ("rain,speed\n5,1\n,\n2,3", "line 3 is empty"),
            ("time,speed\n0,1\n1,2\n,\n3,3", "line 4 is empty"),
            ("speed\n#N/A\n2", "line 2, column 1 has '#N/A'"),
            ("speed\n1\n#WERT!\n2", "line 3, column 1 has '#WERT!'"),
            ("speed\nNULL\n2", "line 2, column 1 has 'NULL'"),
            ("day,speed\nMon,\nTue,2", "line 2, column 2 is empty"),
            ("day,speed\nMon,-\nTue,2", "line 2, column 2 has '-'"),
            ("day,speed\nMon,1\nTue,2\nAverage,1.5", "line 4 is a total or another summary"),
            ("day,speed\nMon,1\nNorth subtotal:,1\nTue,2", "line 3 is a total"),
            ("id,day,speed\n1,Mon,1\n2,Tue,2\n,Mean,1.5", "line 4 is a total"),
            ("day,speed\nMon,1\nTue,2\nMax,2", "line 4 is a total"),
            ("day,speed\nMon,1\nTue,2\n,3", "line 4 is a total"),
            ("year,speed\n2020,1\n2021,2\nYhteensä,3", "line 4 is a total"),
            ("month,speed\nJan,1\nFeb,4\nYear,5", "line 4 is a total"),
            ("month,speed\nJan,1\nFeb,4\n2024,5", "line 4 is a total"),
            ("date,speed\n1-Jan-24,1\n2-Jan-24,4\nÉcart type,2.12", "line 4 is a total"),
            ("site,speed\nTotal,5\nNorth,1\nSouth,4", "line 2 is a total"),
            ("site,speed\nNorth,1\nSouth,4\n,5\n,2.5", "line 4 is a total"),
            ("day speed rain\n1 10.5 50 0\n2 9.5 60 1", "header on line 1 has 3 names"),
            ("date,speed\n01-Jan-2024,M\n02-Jan-2024,5", "line 2, column 2 has 'M'"),
            ("day,speed\nMon,T\nTue,T\nWed,5", "line 3, column 2 has 'T'"),
            ("site,speed\nNorth,<0.5\nSouth,5", "line 2, column 2 has '<0.5'"),
            ("speed\nERR\n2", "line 2, column 1 has 'ERR'"),
            ("speed\n1.#QNAN\n2", "line 2, column 1 has '1.#QNAN'"),
            ("speed\nwait\nwait\n2", "line 3, column 1 has 'wait'"),
            ("rain;speed\n1,5;1.234\n2,5;987", "one kind of decimal mark"),
        ]:
            (self.folder / "in.csv").write_text(text)
            with self.subTest(text):
                self.refused_to_load("in.csv:speed", "in.csv", cause)
        names = "name,speed\nAda,1\nBo,2\nMax,7"
        np.testing.assert_array_equal(self.table(names, ", column='speed'"), [1, 2, 7])
        np.testing.assert_array_equal(self.table("note,a,b\n,0,1\nx,2,3", ", column='b'"), [1, 3])
        (self.folder / "in.csv").write_text("Gain,10\nOffset,0\n0.0,1.5\n0.1,2.5")
        self.refused_to_load("in.csv:1", "line 2", "a setting")

    def test_no_row_of_a_whole_table_is_dropped(self):
        for text, cause in [
            ("a,b\nn/a,1\n2,3", "line 2, column 1 has 'n/a'"),
            ("speed\n#DIV/0!\n2", "line 2"),
            ("****** ******\n1 2", "line 1"),
            (",a\n0,1\n1,2\nmean,1.5", "line 4 is a total"),
            ("ncols 2\nnrows 3\n1 2\n3 4", "nrows and ncols are 3 and 2"),
        ]:
            (self.folder / "in.csv").write_text(text)
            with self.subTest(text):
                self.refused_to_load("in.csv", cause)
        for text, shape, cause in [
            ("a,b\n1,2\n,\n3,4", [2], "line 3 is empty"),
            ("step,x\n0,7\n1,8\n3,9", [], "3 follows 1"),
            ("step,x\n0,7\n1,8\n1,8\n2,9", [], "1 follows 1"),
        ]:
            (self.folder / "in.csv").write_text(text)
            model = self.model(f"sensor s = zeros({shape})")
            self.refused(["run", model, "--sensor=s=in.csv", HOST], cause)

    def test_a_declared_marker_for_no_data_is_nan(self):
        grid = "ncols 2\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 30\n"
        for text in [
            grid + "NODATA_value -9999\n1 -9999\n3 4",
            grid + "nodata_value 0\n1 0\n3 4",
            grid + "NODATA_value -3.4028234663852886e+38\n1 -3.402823e+38\n3 4",
            "# missing value: -999\n1,-999.0\n3,4",
            "# missing values: -99, -999\n1,-999\n3,4",
            "# missing value: -999,9\n1;-999,9\n3;4",
            "# missing = 99\n1,99\n3,4",
            "# missing values: 3\n1,nan\n3,4",
        ]:
            np.testing.assert_array_equal(self.table(text), [[1, NAN], [3, 4]], text)

    def test_numbers_of_fortran_and_of_older_numpy(self):
        np.testing.assert_array_equal(
            self.table(" 0.2500E+01  0.1250-101 -1.5000+200"), [2.5, 0.125e-101, -1.5e200]
        )
        np.testing.assert_array_equal(self.table(" (1.5+-2.0j)  (3.0+4.0j)"), [1.5 - 2j, 3 + 4j])
