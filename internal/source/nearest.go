package source

// Nearest returns the known name that is the fewest edits from name, ignoring case and
// punctuation, and whether it is near enough for name to be a likely slip for it.
func Nearest(name string, known []string) (nearest string, likely bool) {
	folded := []rune(fold(name))
	least := -1
	for _, candidate := range known {
		if d := editDistance(folded, []rune(fold(candidate))); least < 0 || d < least {
			nearest, least = candidate, d
		}
	}
	return nearest, least >= 0 && least <= min(3, len(folded)/3)
}

// editDistance is the Levenshtein distance.
func editDistance(a, b []rune) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		diagonal := row[0]
		row[0] = i + 1
		for j := range b {
			replace := diagonal
			if a[i] != b[j] {
				replace++
			}
			diagonal = row[j+1]
			row[j+1] = min(replace, row[j]+1, diagonal+1)
		}
	}
	return row[len(b)]
}
