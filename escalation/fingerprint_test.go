package escalation

import "testing"

type outputs struct{ name, a, b string }

func testOutputs(t *testing.T, same bool, tests []outputs) {
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			if a, b := analyze(tt.a), analyze(tt.b); (a.Fingerprint == b.Fingerprint) != same {
				t.Errorf("want same = %v, compared:\n%q\n%q", same, a.Compared, b.Compared)
			}
		})
	}
}

func TestNoiseIsIgnored(t *testing.T) {
	const fail = "--- FAIL: TestA\n"
	testOutputs(t, true, []outputs{
		{"timestamps", "2026-01-02T03:04:05Z refused", "2026-01-03T09:00:00.123+01:00 refused"},
		{"dates in words", "Fri Jan  2 03:04:05 UTC 2026 refused", "Sat Feb 14 13:00:00 UTC 2027 refused"},
		{"dates in a local zone", "Fri Jan  2 03:04:05 CET 2026 refused", "Sat Feb 14 13:00:00 CET 2026 refused"},
		{"a record's time before values", "10:00:01 got 3, want 5", "10:00:09 got 3, want 5"},
		{"Unix times", "at 1798201543 refused", "at 1798201599 refused"},
		{"time since the start", "[   12.345678] refused", "[  101.000001] refused"},
		{"durations", "--- FAIL: TestA (0.01s)", "--- FAIL: TestA (1.20s)"},
		{"durations in other units", "BUILD FAILED in 1m 3s", "BUILD FAILED in 950ms"},
		{"a duration left out", "✕ adds (3 ms)", "✕ adds"},
		{"a duration beside values", "got 3, want 5 (took 12ms)", "got 3, want 5 (took 7ms)"},
		{"a duration with no unit", `<testcase name="a" time="0.01">`, `<testcase name="a" time="0.24">`},
		{"a duration in brackets", "Failed Adds [12 ms]", "Failed Adds [< 1 ms]"},
		{"memory in use", "Time: 00:00.012, Memory: 6.00 MB", "Time: 00:00.200, Memory: 8.00 MB"},
		{"scratch folders", "open /tmp/tmp.aB3/x: denied", "open /tmp/tmp.Zq9/x: denied"},
		{"scratch folders on macOS", "open /var/folders/ab/cd/T/x1/a: denied", "open /var/folders/ef/gh/T/y2/a: denied"},
		{"scratch files", "cannot parse /tmp/out.Ab3dEf", "cannot parse /tmp/out.qwerty"},
		{"scratch files in the project", "cannot parse .cache/tmpab3_x9kq.json", "cannot parse .cache/tmpzzqwerty.json"},
		{"checkouts", "/home/a/shop/cart.c:3: error: no x", "/srv/ci/7/cart.c:3: error: no x"},
		{"worktrees", "open /p/.ralph/worktrees/fix-a/db.ini: denied", "open /p/.ralph/worktrees/add-b/db.ini: denied"},
		{"dated logs", "see logs/2026-01-02T03_04_05_678Z-debug.log", "see logs/2026-01-03T13_14_15_000Z-debug.log"},
		{"addresses and pids", "pid 41 at 0xc000123456", "pid 977 at 0xc000999999"},
		{"a process killed", "kill: (4121) - No such process", "kill: (977) - No such process"},
		{"object identities", "expected null, was Cart@1b6d3586", "expected null, was Cart@4554617c"},
		{"threads", "[pool-1-thread-3] refused", "[pool-1-thread-12] refused"},
		{"numbered threads in a log", "10:00:01 [http-exec-3] ERROR refused", "10:00:01 [http-exec-7] ERROR refused"},
		{"ports", "dial 127.0.0.1:41233: refused", "dial 127.0.0.1:38001: refused"},
		{"ports of IPv6", "dial [::1]:41233: refused", "dial [::1]:38001: refused"},
		{"seeds", "Randomized with seed 12", "Randomized with seed 40411"},
		{"seeds in a sentence", "Using --randomly-seed=12; the seed is 12", "Using --randomly-seed=7; the seed is 7"},
		{"seeds below zero", "Seed: -87", "Seed: 117"},
		{"statistics of the run", fail + "Time: 2s", fail + "Time: 1s, 90% of it in setup"},
		{"code below a place", "a.js:2\n 1: a()\n 2: b()", "a.js:9\n 8: // new\n 9: b()"},
		{"ids", "job 8f3a9c1d failed", "job 12345678 failed"},
		{"ids in a failed check", "FAILED: upload 3f2b8c1e-9a7d-4c55-8e21-0b6f4d9a1c37", "FAILED: upload 7d1e0a92-55bc-4f03-a1d8-c94e2b7f6a10"},
		{"colour", "\x1b[31mboom\x1b[0m", "boom"},
		{"progress overwrites", "10%\r50%\rboom\r\n", "boom\n"},
		{"progress lines", "[###   ] 50%\nboom", "[#     ] 10%\n[#####] 90%\nboom"},
		{"progress lines with no bar", "Progress: 12%\nboom", "Progress: 31%\nProgress: 77%\nboom"},
		{"dots", "..F.\nboom", "F...\nboom"},
		{"order of lines", "a failed\nb failed", "b failed\na failed"},
		{"order of failures", "1) adds\n2) sums", "1) sums\n2) adds"},
		{"order of a set", "bad: {'a', 'b'}", "bad: {'b', 'a'}"},
		{"line numbers", "a.ts(4,9): error\nB.java:[4,9] error\nat a.pl line 4.", "a.ts(14,2): error\nB.java:[5,1] error\nat a.pl line 9."},
		{"line numbers with ranges", "A.hs:4:9-12: error\nFile \"a.ml\", line 4, characters 2-5:", "A.hs:7:9-12: error\nFile \"a.ml\", line 9, characters 2-5:"},
		{"line numbers in a margin", "Error: no x\n  4: a()\n  5: x()", "Error: no x\n  14: a()\n  15: x()"},
		{"code around an error", "  1 | a()\n> 2 | b()\n  3 | c()", "  8 | // new\n> 9 | b()\n 10 | c()"},
		{"retries", "refused, retrying (1/9)\ngave up", "refused, retrying (1/9)\nrefused, retrying (2/9)\ngave up"},
		{"the count of retries", "gave up after 3 attempts", "gave up after 5 attempts"},
		{"one more passing test", fail + "1 failed, 2 passed", fail + "--- PASS: TestB\n1 failed, 3 passed"},
		{"a build already done", "Compiling a\ncc -O2 -c a.c\n" + fail, fail},
		{"information before an exact error", "INFO cache miss\n" + fail, "INFO cache hit\n" + fail},
	})
}

func TestMeaningCounts(t *testing.T) {
	const fail = "--- FAIL: TestA\n"
	testOutputs(t, false, []outputs{
		{"small numbers", "error 1", "error 2"},
		{"an attempt's own number", "attempt 1 failed", "attempt 2 failed"},
		{"a bare number", "17", "18"},
		{"a large number", "boom 1234567", "boom 7654321"},
		{"test names", "--- FAIL: TestA", "--- FAIL: TestB"},
		{"test names like durations", "✕ waits 5s (3 ms)", "✕ waits 9s (3 ms)"},
		{"test names like hashes", "--- FAIL: TestSum/deadbeef01", "--- FAIL: TestSum/deadbeef02"},
		{"test names like ids", "--- FAIL: TestPool/worker_1", "--- FAIL: TestPool/worker_2"},
		{"test names with a key", "✕ rejects line 3", "✕ rejects line 4"},
		{"tests with only a number", "not ok 3", "not ok 4"},
		{"values", "got 3, want 5", "got 4, want 5"},
		{"signs", "got -3", "got 3"},
		{"values like durations", "Received: 2s", "Received: 4s"},
		{"values like durations in a sentence", "timeout is 2s, should be 8s", "timeout is 4s, should be 8s"},
		{"values like durations on their own line", "Expected equality of:\n  delay()\n    Which is: 2s", "Expected equality of:\n  delay()\n    Which is: 4s"},
		{"values like durations below their label", "Expected:\n    8s\nGot:\n    2s", "Expected:\n    8s\nGot:\n    4s"},
		{"values like times", "expected 10:00, got 10:30", "expected 10:00, got 11:30"},
		{"values like hashes", "want 8f3a9c1d, got 77aa01bc", "want 8f3a9c1d, got 0c0ffee1"},
		{"values like addresses", "got 0xdeadbeef, want 0", "got 0xdeadbeee, want 0"},
		{"values like ports", "port = 40001, want 80", "port = 40002, want 80"},
		{"values like Unix times", "1700000000 != 0", "1700003600 != 0"},
		{"values under a noisy key", "expected worker 3, got worker 4", "expected worker 3, got worker 5"},
		{"values in a diff", "@@\n-delay: 1s\n+delay: 2s", "@@\n-delay: 1s\n+delay: 3s"},
		{"dates in a message", "cannot parse date '2024-02-30'", "cannot parse date '2024-02-31'"},
		{"durations in a message", `invalid timeout "5ms"`, `invalid timeout "9ms"`},
		{"spaces in a value", `got "a b", want ""`, `got "a  b", want ""`},
		{"order in a list", "got [1, 2] want []", "got [2, 1] want []"},
		{"rows of a table", " 1 | ann\n 2 | bob", " 1 | ann\n 2 | eve"},
		{"a message with a duration", "panicked at a.rs:1:1:\nshard a took 2s", "panicked at a.rs:1:1:\nshard b took 2s"},
		{"a record with a duration", fail + "10:00:01 shard a took 2s", fail + "10:00:01 shard b took 2s"},
		{"names with digits", "undefined: Int32ToFloat64", "undefined: Int64ToFloat64"},
		{"names with many digits", "undefined: sha256x4v2", "undefined: sha512x4v2"},
		{"error codes", "error TS2322", "error TS2339"},
		{"codes in hexadecimal", "exit code 0xC0000005", "exit code 0xC0000135"},
		{"migrations", "migration 20240101120000 failed", "migration 20240301090000 failed"},
		{"records", "user id 42 not found", "user id 43 not found"},
		{"versions", "needs lib@1.2.3", "needs lib@1.2.4"},
		{"statuses", "10:00:01 503 Unavailable", "10:00:01 502 Unavailable"},
		{"statuses in a log", "INFO GET / 503\n" + fail, "INFO GET / 404\n" + fail},
		{"statuses while retrying", "got 503, retrying", "got 429, retrying"},
		{"a process's status", "process exited with 2", "process exited with 3"},
		{"well-known ports", "dial db:5432: refused", "dial db:6379: refused"},
		{"routes", "GET /v1/orders failed", "GET /v1/users failed"},
		{"coverage", "coverage: 71%", "coverage: 78%"},
		{"coverage in brackets", "too little coverage (71%)", "too little coverage (78%)"},
		{"a score", "passed (3/10)", "passed (7/10)"},
		{"sizes over a limit", "bundle of 512 kB is over the limit", "bundle of 430 kB is over the limit"},
		{"files in a scratch folder", "open /tmp/x/a.txt: denied", "open /tmp/x/b.txt: denied"},
		{"folders of a missing file", "open /tmp/x/dev/a: denied", "open /tmp/x/prod/a: denied"},
		{"the line pointed at", "> 2 | check(a)", "> 2 | check(b)"},
		{"one failure fewer", "FAIL\nFAIL", "FAIL"},
		{"one diagnostic fewer", "a.go:1:2: no x\na.go:5:2: no x", "a.go:1:2: no x"},
		{"the count of failures", "2 failed, 1 passed", "1 failed, 2 passed"},
		{"digits swapped between lines", "a 1\nb 2", "a 2\nb 1"},
		{"a crash in a later test", "=== RUN TestA\nSegmentation fault", "=== RUN TestA\n=== RUN TestB\nSegmentation fault"},
		{"a vague error at a later stage", "Building web\nerror: failed", "Building api\nerror: failed"},
	})
}
