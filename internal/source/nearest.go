package source

// Nearest returns the known name that is the fewest edits from name, ignoring case and
// punctuation, and whether it is near enough for name to be a likely slip for it.
func Nearest(name string, known []string) (nearest string, likely bool) {
	folded := []rune(Fold(name))
	least := -1
	for _, candidate := range known {
		if d := editDistance(folded, []rune(Fold(candidate))); least < 0 || d < least {
			nearest, least = candidate, d
		}
	}
	return nearest, least >= 0 && least <= min(3, len(folded)/3)
}

// Distance is the number of edits between two names, ignoring case and punctuation.
func Distance(a, b string) int { return editDistance([]rune(Fold(a)), []rune(Fold(b))) }

// editDistance counts the letters inserted, removed, replaced or swapped with a neighbour.
func editDistance(a, b []rune) int {
	twoBack, back, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		twoBack, back, row = back, row, twoBack
		row[0] = i + 1
		for j := range b {
			cost := back[j]
			if a[i] != b[j] {
				cost++
			}
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				cost = min(cost, twoBack[j-1]+1)
			}
			row[j+1] = min(cost, row[j]+1, back[j+1]+1)
		}
	}
	return row[len(b)]
}
