package logline

// report follows the lines that belong to a failure: those indented below it,
// and the message that it announces.
type report struct {
	opened    bool
	indent    int
	announced bool
}

// open notes a line that tells of a failure.
func (r *report) open(indent int, announces bool) {
	if !r.opened {
		r.opened, r.indent = true, indent
	}
	r.announced = announces
}

// holds reports whether the next line belongs to the report. If not, the report is over.
func (r *report) holds(indent int) bool {
	r.opened, r.announced = r.opened && (r.announced || indent > r.indent), false
	return r.opened
}
