package fields

import (
	"fmt"
	"slices"

	"github.com/lodge/lodge/internal/extract"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/source"
)

// Normalise gives one value that a person typed the spelling it would have from a file. No
// mapping applies, and codes are left for Validate to check. Blank text gives "".
func Normalise(entity record.Entity, field, text string) (string, error) {
	all := columnsOf(entity)
	i := slices.Index(names(all), field)
	if i < 0 {
		nearest, _ := source.Nearest(field, names(all))
		return "", fmt.Errorf("a %s has no field called %q: the nearest is %s", entity, field, nearest)
	}
	value, err := extract.Normalise(text, all[i].kind)
	if err != nil {
		return "", fmt.Errorf("%s %w", field, err)
	}
	return value, nil
}
