package logline

import (
	"strconv"
	"strings"
)

// denoise masks the tokens that differ between two runs with one cause.
func (p *parser) denoise() {
	p.located, p.measured = false, false
	for i := range p.tokens {
		t := &p.tokens[i]
		switch {
		case t.masked || t.shape == mark:
		case t.digits && p.maskPlace(i):
			p.located = true
		case t.shape == stamp:
			p.maskStamp(i)
		case t.digits && p.maskMeasure(i):
			t.masked, p.measured = true, true
		case p.isKeyed(i) || t.digits && (p.isOrdinal(i) || p.isAddress(i)):
			t.masked = true
		case t.shape == number:
			t.masked = p.isProcess(i) || p.isEphemeralPort(i) || !p.isValue(i) && p.isBareID(i)
		default:
			p.maskWord(i)
		}
		if sign := p.at(i - 1); t.masked && t.shape == number && t.gap == 0 && sign.in("-") {
			sign.masked = true
		}
	}
}

// keyOf returns the index of the word that may name token i, as in `pid 7` or `"pid": "7"`.
func (p *parser) keyOf(i int) int {
	k := i - 1
	if sign := p.at(k); sign.in("-") && p.at(i).gap == 0 && p.at(k-1).in(":=") {
		k--
	}
	if p.at(k).joins("(") && p.at(k-1).is(ofRun) {
		return k - 1
	}
	for k > i-7 && (p.at(k).in(`:="'#\<>[`) || p.at(k).text == "`" || p.at(k).text == "is" && p.at(k-1).is(ofRun)) {
		k--
	}
	return k
}

// isKeyed reports whether the word before token i says that it is noise.
func (p *parser) isKeyed(i int) bool {
	if p.traits&(keys|hasID) == 0 {
		return false
	}
	t, k := &p.tokens[i], p.keyOf(i)
	key := p.at(k)
	switch {
	case key.masked || key.shape != word:
		return false
	case key.is(idKey), key.is(hasID) && strings.EqualFold(key.text, "id") && (p.at(k-1).is(hasID) || p.at(k-1).text == "has" && p.at(k-2).is(hasID)):
		return t.digits || k < i-1 && len(t.text) >= 6 && t.traits == 0
	case key.is(ofRun), key.is(actor) && !p.compares && !p.verdict:
		return t.shape == number || isDuration(t.text) || t.digits && looksGenerated(t.text) || fits(t.text, "T0")
	case key.is(timing) && p.at(0).in("<{") && k < i-1: // a field of a record in XML or JSON
		return t.shape == number && key.text != "user"
	case p.compares:
		identity := t.shape == number && len(t.text) >= 12 // an address, in decimal
		return key.is(hasID) && (identity || isUUID(t.text) && key.text != "id")
	case key.is(hasID):
		return looksGenerated(t.text) || p.at(i-1).in("=") && key.text != "id" && t.digits && len(t.text) >= 4
	default: // "time 42" is no measure, but "time 4.2" and "time: 42" are
		marked := k < i-1 || strings.Contains(key.text, "_") || strings.Contains(t.text, ".")
		return key.is(timing) && t.shape == number && key.text != "user" && marked
	}
}

var domains = set(`com org net io dev local localhost internal invalid example svc`)

func isHost(s string) bool {
	last := s[strings.LastIndexByte(s, '.')+1:]
	return strings.HasPrefix(s, "//") && !strings.Contains(s[2:], "/") || all(last, isDigit) ||
		domains[last] && !strings.Contains(s, "/")
}

// firstEphemeralPort is lower than what systems hand out, as test harnesses pick their own.
const firstEphemeralPort = 10000

// servicePorts are the well-known ones above firstEphemeralPort.
var servicePorts = set(`10250 11211 11434 15672 26257 26379 27017 50051`)

func (p *parser) isEphemeralPort(i int) bool {
	text := p.tokens[i].text
	if len(text) != 5 || servicePorts[text] {
		return false
	}
	if port, err := strconv.Atoi(text); err != nil || port < firstEphemeralPort || port > 65535 {
		return false
	}
	key := p.at(p.keyOf(i))
	switch {
	case p.at(i-1).shape == mark && p.at(i - 1).text[0] == ':' && p.tokens[i].gap == 0 && !p.at(i-2).in(`"'`):
		anyHost := p.at(i-1).gap > 0 && !p.compares
		return anyHost || isHost(key.text) || p.at(i-2).in("]")
	case p.at(i - 1).in(","): // ('127.0.0.1', 40000)
		return strings.Count(p.at(i-3).text, ".") == 3
	default:
		bare := key.text == "on" && text >= "32768" && p.traits&alarming == 0 && p.at(i+1).shape != word // "listening on 41233"
		return (bare || strings.HasSuffix(strings.ToLower(key.text), "port")) && !p.compares
	}
}

// isProcess reports whether number i stands where the id of a process or thread does.
func (p *parser) isProcess(i int) bool {
	t, before, after := &p.tokens[i], p.at(i-1), p.at(i+1)
	switch {
	case len(before.text) == 2 && before.shape == mark && before.text == after.text && t.gap == 0: // ==12==
		return true
	case before.in("[") && after.joins("]"): // sshd[12]: and a log's [12]
		opensLine := i == 1 && len(t.text) > 2 && !isBadStatus(*t)
		afterProgram := p.at(i+2).joins(":") && (p.at(0).masked || before.gap == 0 && p.first == i-2 && len(t.text) > 1) ||
			p.stamped && p.at(i-3).masked
		afterTime := p.at(i-2).masked || p.at(i-2).in("]") && p.at(i-3).masked
		return !p.compares && !p.verdict && (opensLine || afterProgram || afterTime)
	case before.in("(") && after.joins(")") && p.at(0).is(actor): // thread 'main' (12)
		return p.at(i - 2).in(`'"`)
	case before.in("(") && after.joins(")"): // kill: (123) - No such process
		return p.at(i-2).in(`'":`) && p.traits&actor != 0 && len(t.text) > 2 && !isBadStatus(*t)
	case before.joins(":") && p.at(i-3).in("(") && after.joins(")"): // (node:12)
		return i == 3
	case p.traits&crash != 0 && before.in(":") && p.at(i-2).masked: // line 5: 12 Killed
		return true
	case after.is(ended): // helper 4121 exited
		return isLongNumber(t.text) && !p.verdict
	case p.stamped && isLevel(before) && (after.text == "---" || after.in("[")): // 10:00:01 ERROR 4121 --- x
		return !isBadStatus(*t)
	}
	time := p.at(p.keyOf(i)) // a log may put the pid between a record's time and its level
	return time.masked && time.shape == stamp && !before.in(":") && (len(t.text) > 3 || isLevel(after) || after.in("]"))
}

func isLevel(t *token) bool { return t.is(quietLevel|warning|alarming) && all(t.text, isUpper) }

// isBareID reports whether number i is a Unix time, a seed, an address, or a hash that happens to have no letter.
func (p *parser) isBareID(i int) bool {
	text := p.tokens[i].text
	seed := p.traits&(seeded|alarming) == seeded && !p.verdict
	before, next := p.at(i-1), p.at(i+1)
	hash := digitsLen(text) == 7 && (i == 0 && next.shape == word && !next.is(tally|alarming) ||
		strings.HasPrefix(next.text, "..") || strings.HasPrefix(before.text, "..") ||
		before.text == "at" || next.joins("]") && p.at(0).in("["))
	address := digitsLen(text) == 15 && text[:2] >= "13" && text[:2] <= "14" // 0x7f… in decimal
	return isUnixTime(text) || seed || hash || address || digitsLen(text) >= 32
}

func isUnixTime(s string) bool {
	n := digitsLen(s)
	return n >= 10 && n <= 19 && n%3 == 1 && s[:2] >= "15" && s[:2] <= "20"
}

// isOrdinal reports whether token i only says where its line came among others.
func (p *parser) isOrdinal(i int) bool {
	t, before, after := &p.tokens[i], p.at(i-1), p.at(i+1)
	if p.isShare(i) {
		bracketed := before.in("[") || before.in("(") && (i == 1 || p.at(i-2).in("]"))
		return !p.Stalled && (bracketed || i == 0 && t.shape == word && !after.is(alarming|tally) || i == 0 && p.at(2).in("#"))
	}
	if t.shape != number {
		return false
	}
	switch {
	case i == 0: // a heading's number, or a listing's
		return after.joins(")") || after.joins(":") && t.gap > 0 && !p.compares || p.tabbed
	case before.text == "after": // after 3 attempts
		return after.is(counter) && !p.compares
	case before.in("-") && failMarks[p.at(i-2).text]: // adds (FAILED - 2)
		return after.joins(")")
	case before.text == "ok": // in TAP, unless the number is all the name there is
		return after.shape != none
	case i == 1 && failMarks[before.text]: // "✘ 2 a.js", but not "✘ 2 items fit"
		return isSourceFile(after.text) || after.in("[")
	default:
		return i == 1 && before.in("#")
	}
}

// isAddress reports whether token i is a place in memory or in a binary.
func (p *parser) isAddress(i int) bool {
	digits, found := strings.CutPrefix(p.tokens[i].text, "0x")
	before := p.at(i - 1)
	switch {
	case before.joins("@"): // an object's identity, as in Cart@1b6d3586
		return p.tokens[i].gap == 0 && len(digits) >= 5 && len(digits) <= 8 && all(digits, isHex)
	case before.joins("<") && strings.Count(digits, ".") >= 2: // #PID<0.97.0>
		return p.at(i-3).in("#") || before.gap > 0
	case !found || !all(digits, isHex):
		return false
	case len(digits) > 8 || before.in("+") || before.joins(":") && p.at(i+1).joins(">") || p.at(i+1).joins("?") || p.at(i+1).text == "...":
		return true
	}
	key := p.at(p.keyOf(i)).text
	if p.isValue(i) || key == "code" || key == "status" || key == "error" {
		return false
	}
	argument := before.joins("({") || before.in(",") && p.at(0).gap == 0 && p.at(len(p.tokens)-1).in(")") // of a frame
	return len(digits) >= 5 || argument
}
