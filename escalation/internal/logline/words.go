package logline

import "strings"

// trait is what a word says of its line, or of the token next to it.
type trait uint64

const (
	// What the line is about.
	alarming trait = 1 << iota
	warning
	crash
	comparing  // the line holds values
	side       // so it does if this word begins it, as in "left: 3"
	matching   // or if this word follows "not" or "to"
	faulting   // a duration or a time just after it may be what is wrong
	opensDiff  // a diff may follow
	aboutFile  // a path on the line is the point of it
	listsNames // a list on the line has no order
	seeded     // a number on the line is a seed, or follows from one
	waits
	building // it announces a step that a cache may spare
	chore
	idle      // the line tells whether steps had anything to do
	advancing // a percentage on the line is how far the work has come
	quietLevel
	tally // what a test runner counts, other than failures
	filler

	// What the next token is.
	position // the number of a line
	column   // that of a column, if it follows a line's
	ofRun    // a pid, a seed or the time taken
	actor    // the number of a thread or worker, unless it is a value or part of a name
	idKey    // an id, whatever it looks like
	hasID    // an id, if it looks like one
	timing   // a measure of this run, unless it is a value
	counter  // how often something was tried

	// What the previous token is.
	ended // a pid, if it is long enough
	timeUnit
	sizeUnit
	calendar
)

const timeUnits = `ns µs μs us ms s sec secs second seconds msec millisecond milliseconds microseconds nanoseconds min mins
	minute minutes hour hours wallclock usr sys cusr csys cpu am pm`

var vocabulary = index(map[trait]string{
	alarming: `error errors err fail fails failed failing failure failures fatal panic panicked exception traceback
		critical severe cannot unable undefined undeclared unresolved invalid denied refused missing unknown
		unexpected conflict rejected illegal forbidden unauthorized deadlock timeout timed exceeded exceeds not
		too limit race leak leaked overflow violation`,
	warning: `warning warnings warn`,
	idle:    `uptodate nosource fromcache actionable`,
	crash:   `segmentation segfault killed aborted terminated sigsegv sigabrt sigkill sigbus sigill sigfpe dumped`,
	comparing: `expected expect expecting want wanted actual assert assertion assertionerror assertionfailederror
		comparisonfailure mismatch instead vs`,
	faulting:   `wrong incorrect unexpected bad invalid got`,
	side:       `got received found left right obtained evaluated but result which`,
	matching:   `equal match contain include`,
	opensDiff:  `diff differ differs equal equals`,
	aboutFile:  `such missing found find exist exists denied enoent eacces eexist open read write stat load access rule`,
	listsNames: `missing unknown unused required unsupported`,
	seeded:     `seed seeds randomized randomizing shuffle shuffled shrinks shrunk`,
	waits:      `waiting wait retrying polling sleeping heartbeat tick keepalive`,
	building: `compiling compiled built linking fresh downloading downloaded fetching fetched installed resolving
		unpacking consolidate blocking locking detecting generated restored`,
	chore: `building checking finished installing updating collecting generating scanning pulling cloning entering leaving
		progress configuring transforming bundling receiving uploading loading processing extracting creating created
		copying copied configured`,
	advancing:  `done processed complete completed uploaded transferred`,
	quietLevel: `info debug trace notice inf dbg`,
	tally:      `test tests subtests suites specs spec examples example runs assertions passed passing pass successes collected`,
	filler: `a an the and of out in on to for from it is be yet so far again with run ran running total items item skipped
		skips pending ignored measured filtered result finished ok todo cancelled files please still alive here ready elapsed`,

	position: `line lines ln lineno linenumber`,
	column:   `col column char character characters offset pos`,
	ofRun:    `pid ppid tid pgid lwp threadid forked spawned seed srand randseed shuffle took elapsed nonce`,
	actor:    `process child thread goroutine worker gw pool threadpoolexecutor forkpoolworker`,
	idKey: `requestid reqid rid traceid spanid correlationid sessionid runid jobid buildid transactionid txid txnid
		containerid connectionid connid messageid uuid guid ray`,
	hasID: `id request req msg trace span session run job build transaction txn tx container commit sha head pod
		connection conn tmp temp toolu chatcmpl resp`,
	timing: `time timestamp ts duration dur latency uptime runtime eta ms ns us sec secs seconds millis nanos nsec real user sys
		usr cusr csys cpu mem memory rss heap speed`,
	counter: `attempt attempts retry retries try tries`,

	timeUnit: timeUnits,
	ended:    `exited died stopped killed crashed terminated`,
	sizeUnit: `kb mb gb kib mib gib`,
	calendar: `mon tue wed thu fri sat sun monday tuesday wednesday thursday friday saturday sunday jan feb mar apr may
		jun jul aug sep oct nov dec january february march april june july august september october november december
		am pm utc gmt`,
})

func index(words map[trait]string) map[string]trait {
	traits := make(map[string]trait)
	for t, list := range words {
		for w := range strings.FieldsSeq(list) {
			traits[w] |= t
		}
	}
	return traits
}

// keys are the traits that the last part of a compound lends to the whole, as in "elapsed_ms".
const keys = position | column | seeded | ofRun | actor | idKey | timing

// traitsOf looks a word up, whatever its case and however its parts are joined.
func traitsOf(w string) trait {
	var buf [32]byte
	if len(w) > len(buf) {
		w = w[len(w)-len(buf):]
	}
	n, last, beforeLast := 0, 0, 0
	for i := range len(w) {
		c := w[i]
		switch {
		case c == '/':
			return 0
		case c == '_' || c == '-' || c == '.':
			beforeLast, last = last, n
			continue
		case isUpper(c):
			if i > 0 && isLower(w[i-1]) {
				beforeLast, last = last, n
			}
			c += 'a' - 'A'
		}
		buf[n] = c
		n++
	}
	traits, known := vocabulary[string(buf[:n])]
	if strings.HasSuffix(w, "Error") || strings.HasSuffix(w, "Exception") {
		traits |= alarming
	}
	if known || last == 0 {
		return traits
	}
	traits |= vocabulary[string(buf[beforeLast:n])]&(idKey|comparing|position) | vocabulary[string(buf[last:n])]&(keys|hasID)
	if isUpper(w[len(w)-1]) { // a record's channel and level, as in app.INFO
		traits |= vocabulary[string(buf[last:n])] & quietLevel
	}
	return traits
}

// phraseTraits are those that word w has only with the text after it.
func phraseTraits(w, after string) trait {
	switch {
	case strings.HasPrefix(after, "'t "): // can't, didn't
		return alarming
	case strings.HasSuffix(w, "SEED"): // as in PYTHONHASHSEED
		return seeded | ofRun
	case w == "up" && strings.HasPrefix(after, " to date"), w == "Nothing" && strings.HasPrefix(after, " to "),
		w == "work" && strings.HasPrefix(after, " to do"):
		return idle
	case w == "still" || w == "Still": // "still running" waits, and "still 3 rows" does not
		after = strings.TrimPrefix(after, " ")
		if next := after[:span(after, isLetter)]; strings.HasSuffix(next, "ing") || next == "alive" || next == "here" {
			return waits
		}
	}
	return 0
}

func set(words string) map[string]bool {
	s := make(map[string]bool)
	for w := range strings.FieldsSeq(words) {
		s[w] = true
	}
	return s
}
