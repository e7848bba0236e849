package match

import (
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/words"
)

// likeness is how far two names agree.
type likeness int

const (
	unlike      likeness = iota
	touching             // they share a word
	overlapping          // they share much of the shorter
	contained            // one has every word of the other
	same
)

var (
	fillers = words.Set(`the of and for at in on to ltd limited inc llc llp plc cic co mr mrs ms miss dr
		centre center centres centers ctr club group service services`)

	// trade says what sort of childcare it is, and not which setting.
	trade = words.Set(`nursery nurseries day care daycare childcare child children childrens pre school schools preschool
		playgroup playschool creche kindergarten academy early years childhood learning development education educational
		childminder childminders childminding registered after out breakfast holiday program programme site
		redacted withheld unknown`)

	// commonplace words are in so many names that sharing one shows nothing.
	commonplace = words.Set(`little happy bright tiny busy small first new kids kidz tots st community family house home hall
		church primary infant junior park play north south east west youth association society council city`)

	spellings = map[string]string{"saint": "st", "ii": "2", "iii": "3", "iv": "4", "two": "2", "three": "3", "rd": "road", "ave": "avenue"}
)

// name is the words that say which setting or service it is.
type name struct {
	words     []string
	signature string // the words, sorted
	generic   bool   // it has none, as in "Day Nursery", so words holds the rest
}

func readName(title string, kind ispp.Kind) name {
	const mostWords, longestTitle = 12, 300
	var own, rest []string
	for _, word := range joinInitials(words.Split(strings.ReplaceAll(title[:min(len(title), longestTitle)], "&", " and "))) {
		if spelling, ok := spellings[word]; ok {
			word = spelling
		}
		switch {
		case fillers[word] || slices.Contains(own, word) || len(own) == mostWords:
		case kind == ispp.ECD && trade[word]:
			rest = append(rest, word)
		default:
			own = append(own, word)
		}
	}
	n := name{words: own, generic: !slices.ContainsFunc(own, func(word string) bool { return !isInitial(word) })}
	if n.generic {
		n.words = append(own, rest[:min(len(rest), mostWords)]...)
	}
	n.signature = strings.Join(slices.Sorted(slices.Values(n.words)), " ")
	return n
}

func (n name) is(other name) bool {
	return !n.generic && n.words != nil && n.signature == other.signature
}

func isInitial(word string) bool { return len(word) == 1 && !words.Numeric(word) }

// joinInitials reads Y.M.C.A. and M and J as one word. It leaves one or two
// letters on their own, which may be a person's.
func joinInitials(list []string) []string {
	for start := 0; start < len(list); start++ {
		end := start
		for end < len(list) && isInitial(list[end]) {
			end++
		}
		switch {
		case end-start > 2:
			list = slices.Replace(list, start, end, strings.Join(list[start:end], ""))
		case end-start == 1 && end+1 < len(list) && list[end] == "and" && isInitial(list[end+1]):
			list = slices.Replace(list, start, end+2, list[start]+list[end+1])
		}
	}
	return list
}

// stems returns what any name better than unlike has one of.
func (n name) stems() []string {
	var stems []string
	for i, word := range n.words {
		if !isInitial(word) {
			stems = append(stems, stem(word))
		}
		if joined := n.joined(i); joined != "" {
			stems = append(stems, stem(joined))
		}
	}
	slices.Sort(stems)
	return slices.Compact(stems)
}

func compareNames(a, b *Profile) likeness {
	// Settings are often named after the street or village that they share.
	local := func(word string) bool { return a.place.mentions(word) || b.place.mentions(word) }
	x, y := a.name.within(b.name, local), b.name.within(a.name, local)
	switch {
	case a.name.signature != b.name.signature && (a.owner.is(b.name) || b.owner.is(a.name)):
		return contained // a childminder, under her own name and her business's
	case x.found == 0 || y.found == 0:
		if share(a.name.words, b.name.words, func(v, w string) bool { return abbreviates(v, w) && !local(v) && !local(w) }) {
			return touching
		}
		return unlike
	case a.name.generic || b.name.generic:
		if a.name.signature == b.name.signature {
			return overlapping
		}
		return unlike
	case x.found == x.total && y.found == y.total:
		return same
	case a.kind == ispp.FSD && x.found+x.local == x.total && y.found+y.local == y.total && (x.local == 0 || y.local == 0):
		return same // one adds the town
	case x.found+x.initials == x.total || y.found+y.initials == y.total:
		return contained
	case min(x.telling, y.telling) >= 2 || 2*x.telling >= x.total || 2*y.telling >= y.total:
		return overlapping
	case x.telling > 0 || y.telling > 0:
		return touching
	}
	return unlike
}

// coverage counts what became of one name's words in another.
type coverage struct {
	total    int
	found    int
	telling  int // found, and neither commonplace nor local
	initials int // an initial that fits one of the other's words
	local    int // not found, but part of the address
}

func (n name) within(other name, local func(string) bool) coverage {
	c := coverage{total: len(n.words)}
	for i, word := range n.words {
		switch {
		case isInitial(word) && slices.Contains(other.words, word):
			c.total--
		case isInitial(word):
			if slices.ContainsFunc(other.words, func(w string) bool { return w[0] == word[0] && !slices.Contains(n.words, w) }) {
				c.initials++
			}
		case other.has(word) || other.has(n.joined(i-1)) || other.has(n.joined(i)):
			c.found++
			if !commonplace[word] && !local(word) && !words.Numeric(word) {
				c.telling++
			}
		case local(word):
			c.local++
		}
	}
	return c
}

// has finds a word, even if it is written as two.
func (n name) has(word string) bool {
	for i, own := range n.words {
		if word != "" && (alike(own, word) || strings.HasPrefix(word, own) && n.joined(i) == word) {
			return true
		}
	}
	return false
}

// joined runs word i into the next.
func (n name) joined(i int) string {
	if i < 0 || i+1 >= len(n.words) || len(n.words[i]) < 3 {
		return ""
	}
	return n.words[i] + n.words[i+1]
}
