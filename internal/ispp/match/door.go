package match

import (
	"slices"
	"strconv"
	"strings"

	"github.com/lodge/lodge/internal/ispp/words"
)

// door is a house number in a street.
type door struct {
	numbers    []int    // several for a range, such as 12-16
	street     []string // without its direction and type
	direction  string
	streetType string
}

const letters = "abcdefghijklmnopqrstuvwxyz"

var (
	directions = map[string]string{"n": "n", "north": "n", "s": "s", "south": "s", "e": "e", "east": "e", "w": "w", "west": "w"}
	honorifics = words.Set("the st saint dr")
)

// withoutUnits drops "Flat 2" and "1st Floor", whose numbers are not the house's.
func withoutUnits(line []string) []string {
	var kept []string
	for i := 0; i < len(line); i++ {
		switch {
		case !words.Unit(line[i]):
			kept = append(kept, line[i])
		case line[i] == "floor" && len(kept) > 0 && houseNumber(kept[len(kept)-1]) == 0:
			kept = kept[:len(kept)-1]
		default:
			i++
		}
	}
	return kept
}

// houseNumber reads 12 and 12a as 12. It is 0 for anything else, such as 12th.
func houseNumber(word string) int {
	digits := strings.TrimRight(word, letters)
	if !words.Numeric(digits) || len(word)-len(digits) > 1 || len(digits) > 5 {
		return 0
	}
	n, _ := strconv.Atoi(digits)
	return n
}

func readDoor(line []string) (door, bool) {
	at := slices.IndexFunc(line, func(word string) bool { return houseNumber(word) > 0 })
	if at < 0 {
		return door{}, false
	}
	d, rest := door{numbers: []int{houseNumber(line[at])}}, line[at+1:]
	if len(rest) > 1 && houseNumber(rest[0]) > 0 && words.StreetType(rest[1]) == nil {
		d.numbers, rest = numberRange(d.numbers[0], houseNumber(rest[0])), rest[1:]
	}
	const mostWords = 3
	for i, word := range rest {
		spellings, last := words.StreetType(word), i == len(rest)-1
		switch {
		case spellings != nil && d.street != nil:
			d.streetType = spellings[0]
			return d, true
		case d.street == nil && !last && honorifics[word]:
		case d.street == nil && !last && directions[word] != "" && !(i == len(rest)-2 && words.StreetType(rest[i+1]) != nil):
			d.direction = directions[word]
		case len(d.street) < mostWords && words.Numeric(word):
			d.street = append(d.street, strings.TrimRight(word, letters)) // 47th is 47
		case len(d.street) < mostWords && spellings != nil:
			d.street = append(d.street, spellings[0]) // The Avenue, Park Road
		case len(d.street) < mostWords:
			d.street = append(d.street, word)
		}
	}
	return d, d.street != nil
}

// numberRange lists one side of a street from first to last, reading 1333-45 as 1333-1345.
func numberRange(first, last int) []int {
	if from, to := strconv.Itoa(first), strconv.Itoa(last); len(to) < len(from) {
		last, _ = strconv.Atoi(from[:len(from)-len(to)] + to)
	}
	const widest = 8
	numbers := []int{first, last}
	for n := first + 2; n < last && last-first <= widest; n += 2 {
		numbers = append(numbers, n)
	}
	return numbers
}

// inStreetOf allows one name to be short for the other, as King is for Martin Luther King.
func (d door) inStreetOf(e door) bool {
	within := func(short, long []string) bool {
		return !slices.ContainsFunc(short, func(word string) bool { return !share([]string{word}, long, alike) })
	}
	return (d.direction == "" || e.direction == "" || d.direction == e.direction) &&
		(within(d.street, e.street) || within(e.street, d.street) || strings.Join(d.street, "") == strings.Join(e.street, ""))
}

// stems returns what any door in the same street has one of.
func (d door) stems() []string {
	stems := []string{stem(strings.Join(d.street, ""))}
	for _, word := range d.street {
		stems = append(stems, stem(word))
	}
	slices.Sort(stems)
	return slices.Compact(stems)
}

// rareNumber is the lowest house number that two branches are unlikely to share by chance.
const rareNumber = 100

// isOnCornerWith suggests one building that is listed under two streets.
func (d door) isOnCornerWith(e door) bool {
	return d.numbers[0] >= rareNumber && d.numbers[0] == e.numbers[0]
}

func (d door) is(e door) bool { return share(d.numbers, e.numbers, equal) && d.inStreetOf(e) }

// isNear allows for a large site that has several numbers, or a slip in one.
func (d door) isNear(e door) bool {
	const gap = 50
	return max(d.numbers[0]-e.numbers[0], e.numbers[0]-d.numbers[0]) <= gap && d.inStreetOf(e)
}

// typeDiffers tells Church Road from Church Lane. People mix these up, so it counts
// only when the postcodes differ too.
func (d door) typeDiffers(e door) bool {
	return d.streetType != "" && e.streetType != "" && d.streetType != e.streetType
}
