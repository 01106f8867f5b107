package provider

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // A limit may name a zone that the machine has no file for.
)

// maxSeconds keeps a stated wait within the range of a Duration.
const maxSeconds = 1e9

// retryAfter reads the header, which contains seconds or a date.
func retryAfter(header string, now time.Time) time.Time {
	if seconds, err := strconv.ParseFloat(header, 64); err == nil && seconds > 0 {
		return now.Add(time.Duration(min(seconds, maxSeconds) * float64(time.Second)))
	}
	at, _ := http.ParseTime(header)
	return at
}

var (
	unixTime = regexp.MustCompile(`(?i)"resets_?at": ?(\d{10})\b`)
	utcTime  = regexp.MustCompile(`(?i)(?:regain access|resets?|try again)(?: on| at)? (\d{4}-\d\d-\d\d)(?: at)? (\d\d:\d\d)(?::\d\d)? UTC`)
	delay    = regexp.MustCompile(`(?i)(?:(?:try again|retry|resets?) (?:in|after) |"retryDelay": ?")((?:[\d.]+ ?[a-z]+,? ?(?:and )?)+)`)
	span     = regexp.MustCompile(`(?i)([\d.]+) ?(ms|d|h|m|s)[a-z]*`)
	moment   = regexp.MustCompile(`(?i)(?:try again|resets?)(?: at| on)? ` +
		`(?:([a-z]{3})[a-z]* (\d\d?)(?:st|nd|rd|th)?,? (?:\d{4},? )?(?:at )?)?` + // a date
		`(\d\d?)(?::(\d\d))?(?:[ \x{202f}]?([ap]m))?(?: \(([\w/+-]+)\))?`) // a time, and its zone
	units = map[string]time.Duration{"ms": time.Millisecond, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour}
)

// Reset returns when a limit's message says that it ends, or zero. It reads
// "try again in 1m30s", "resets 3pm (Asia/Tokyo)", "regain access on
// 2027-01-01 at 00:00 UTC", and their like.
func Reset(message string, now time.Time) time.Time {
	if m := unixTime.FindStringSubmatch(message); m != nil {
		return time.Unix(int64(number(m[1])), 0)
	}
	if m := utcTime.FindStringSubmatch(message); m != nil {
		at, _ := time.Parse("2006-01-02 15:04", m[1]+" "+m[2])
		return at
	}
	if m := delay.FindStringSubmatch(message); m != nil {
		var wait float64
		for _, part := range span.FindAllStringSubmatch(m[1], -1) {
			n, _ := strconv.ParseFloat(part[1], 64)
			wait += n * units[strings.ToLower(part[2])].Seconds()
		}
		return retryAfter(strconv.FormatFloat(wait, 'f', -1, 64), now)
	}
	if m := moment.FindStringSubmatch(message); m != nil && m[4]+m[5] != "" {
		return clockTime{month: m[1], day: m[2], hour: m[3], minute: m[4], half: m[5], zone: m[6]}.next(now)
	}
	return time.Time{}
}

// clockTime is a moment as a message gives it. All but hour may be "".
type clockTime struct{ month, day, hour, minute, half, zone string }

// justPassed is how old a time may be and still mean now, not tomorrow:
// messages drop the seconds, and clocks differ.
const justPassed = 5 * time.Minute

func (c clockTime) next(now time.Time) time.Time {
	if c.zone != "" {
		zone, err := time.LoadLocation(c.zone)
		if err != nil {
			return time.Time{}
		}
		now = now.In(zone)
	}
	hour := number(c.hour)
	if c.half != "" {
		hour %= 12
		if strings.EqualFold(c.half, "pm") {
			hour += 12
		}
	}
	year, month, day := now.Date()
	years, days := 0, 1
	if named, err := time.Parse("Jan", c.month); err == nil {
		month, day, years, days = named.Month(), number(c.day), 1, 0
	}
	at := time.Date(year, month, day, hour, number(c.minute), 0, 0, now.Location())
	if now.Sub(at) > justPassed {
		return at.AddDate(years, 0, days)
	}
	return at
}

// number reads digits that a pattern has matched. None are 0.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// Now returns the time in the zone of an environment, in which the programs
// that run there give times of day.
func Now(getenv func(string) string) time.Time {
	if name := strings.TrimPrefix(getenv("TZ"), ":"); name != "" {
		if zone, err := time.LoadLocation(name); err == nil {
			return time.Now().In(zone)
		}
	}
	return time.Now()
}
