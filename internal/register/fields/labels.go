package fields

import (
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/rules"
)

// Labels returns the codes that a field may hold, or nil if it is not coded.
func Labels(lists *rules.CodeLists, entity record.Entity, name string) (labels []record.Label) {
	for _, f := range fieldsOf(entity) {
		if f.name != name {
			continue
		}
		for _, entry := range lists.Entries(f.list) {
			labels = append(labels, record.Label{Code: entry.Code, Text: entry.Label})
		}
	}
	return labels
}
