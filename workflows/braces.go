package workflows

// maxAlternatives bounds the patterns that a glob's {a,b} groups stand for. Each
// is matched by itself, in a search that cannot be stopped.
const maxAlternatives = 1024

const tooManyAlternatives = "the {…} groups of %q make more than %d patterns; use * in place of some"

// alternatives counts the patterns that a valid glob stands for, up to one more than the most.
func alternatives(glob string) int {
	// group is an open brace: the patterns of its finished choices, and those of the choice being read.
	type group struct{ finished, current int }
	open := []group{{current: 1}}
	for i := 0; i < len(glob); i++ {
		last := len(open) - 1
		switch c := glob[i]; {
		case c == '\\':
			i++
		case c == '{':
			open = append(open, group{current: 1})
		case c == ',' && last > 0:
			open[last] = group{finished: open[last].finished + open[last].current, current: 1}
		case c == '}' && last > 0:
			open[last-1].current *= open[last].finished + open[last].current
			open = open[:last]
		}
		if top := open[len(open)-1]; top.finished+top.current > maxAlternatives {
			return maxAlternatives + 1
		}
	}
	return open[0].current
}
