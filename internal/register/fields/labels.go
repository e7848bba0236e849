package fields

import (
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/rules"
)

// Labels returns the codes that a field may hold, or nil if it is not coded.
func Labels(lists *rules.CodeLists, entity record.Entity, name string) (labels []record.Label) {
	for _, f := range columnsOf(entity) {
		if f.name != name {
			continue
		}
		if name == Reasons {
			// It holds several codes, so it is not checked as the other coded fields are.
			f.list = "withdrawal_reasons"
		}
		for _, entry := range lists.Entries(f.list) {
			labels = append(labels, record.Label{Code: entry.Code, Text: entry.Label})
		}
	}
	return labels
}
