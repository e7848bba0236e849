package query

import (
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/ispp/aggregator/index"
	"github.com/lodge/lodge/internal/ispp/cql"
)

// SortNames are the keys that hits can be sorted by.
var SortNames = []string{index.ByScore: "score", index.ByTitle: "title", index.ByModified: "modified", index.ByDistance: "geo_distance"}

// sortKey gives a key its usual direction. SRU's is always ascending, but the original templates ask
// for a bare score and mean the best first.
func sortKey(name string) (index.SortKey, error) {
	by := slices.Index(SortNames, strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(name), "dc."), "ispp."))
	if by < 0 {
		return index.SortKey{}, cql.Diagnose(cql.UnsupportedSort, name, "Hits can be sorted by %s.", strings.Join(SortNames, ", "))
	}
	return index.SortKey{By: index.SortBy(by), Descending: index.SortBy(by) == index.ByScore}, nil
}

// addKey passes over a key that is repeated, which could decide nothing.
func addKey(keys []index.SortKey, key index.SortKey) []index.SortKey {
	if slices.ContainsFunc(keys, func(earlier index.SortKey) bool { return earlier.By == key.By }) {
		return keys
	}
	return append(keys, key)
}

// Sort reads an order from a query's sortBy, or else from SRU 1.1's sortKeys, such as "score,,0 title".
func Sort(sortBy []cql.SortKey, sortKeys string) (keys []index.SortKey, err error) {
	for _, asked := range sortBy {
		key, err := sortKey(asked.Index.String())
		if err != nil {
			return nil, err
		}
		for _, modifier := range asked.Modifiers {
			switch modifier.Name {
			case "ascending", "descending":
				key.Descending = modifier.Name == "descending"
			case "ignorecase", "ignoreaccents":
			default:
				return nil, cql.Diagnose(cql.UnsupportedSort, modifier.Name, "A sort key may be ascending or descending.")
			}
		}
		keys = addKey(keys, key)
	}
	if len(keys) > 0 {
		return keys, nil
	}
	for asked := range strings.FieldsSeq(sortKeys) {
		parts := strings.SplitN(asked+",,", ",", 4)
		key, err := sortKey(parts[0])
		if err != nil {
			return nil, err
		}
		switch parts[2] {
		case "":
		case "0", "1":
			key.Descending = parts[2] == "0"
		default:
			return nil, cql.Diagnose(cql.UnsupportedSort, asked, "A sort key's third field is 1 for ascending or 0 for descending.")
		}
		keys = addKey(keys, key)
	}
	return keys, nil
}
