package proof

import (
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/proof/source"
)

// rarity is how unlikely a constant is to be in code for a reason of its own.
type rarity int

const (
	// common is a boundary, such as 0 or "".
	common rarity = iota
	// nameable is a word or a small number, which a rule may well be about.
	nameable
	// arbitrary is one example of endlessly many.
	arbitrary
)

var (
	keyword = regexp.MustCompile(`^[-.&<\\/\[!]*[A-Za-z][A-Za-z_./+-]*\d{0,3}[;>:\]]?$`)
	oddPath = regexp.MustCompile(`/\.\.?/.|\w//\w`)
	// round is a number such as 10 or 5000.
	round     = regexp.MustCompile(`^[1-9]0+$`)
	quarter   = regexp.MustCompile(`^0\.[27]5$`)
	hasSymbol = regexp.MustCompile(`[\pL\d]`)
)

func rarityOf(t source.Token) rarity {
	if t.Kind == source.String {
		switch length := len([]rune(t.Text)); {
		case length < 3 && strings.ToUpper(t.Text) == strings.ToLower(t.Text), length < 2, !hasSymbol.MatchString(t.Text) && length < 4:
			return common
		case length < 3 || keyword.MatchString(t.Text) && !oddPath.MatchString(t.Text):
			return nameable
		default:
			return arbitrary
		}
	}
	n, err := strconv.ParseUint(strings.TrimSuffix(t.Text, ".0"), 0, 64)
	switch {
	case err == nil && n <= 2:
		return common
	case err != nil && (len(t.Text) <= 3 || quarter.MatchString(t.Text)),
		err == nil && (n < 600 || round.MatchString(t.Text) || bits.OnesCount64(n) == 1 || bits.OnesCount64(n+1) == 1):
		return nameable
	default:
		return arbitrary
	}
}

// rarest returns the rarity of constants that must all be given. Several are rarer than each.
func rarest(tokens []source.Token) rarity {
	most := common
	for _, t := range tokens {
		most = max(most, rarityOf(t))
	}
	numbers := !slices.ContainsFunc(tokens, func(t source.Token) bool { return t.Kind == source.String })
	isUniform := most == common && !slices.ContainsFunc(tokens, func(t source.Token) bool { return t.Text != tokens[0].Text })
	if len(tokens) > 2 && !isUniform || len(tokens) == 2 && most == nameable && numbers {
		return arbitrary
	}
	return most
}
