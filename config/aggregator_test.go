package config_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/ispp/match"
)

func TestTheAggregatorNeedsNoSettings(t *testing.T) {
	isolate(t)
	for content, want := range map[string]match.Rules{
		"": match.DefaultRules(),
		"aggregator: {duplicates: {fields: 'Name, address', max_miles: 2}}": {Fields: []match.Field{match.FieldName, match.FieldAddress}, MaxMiles: 2},
		minimal + "aggregator: {duplicates: {fields: none}}":                {MaxMiles: 0.5},
	} {
		path := ""
		if content != "" {
			path = save(t, "other.yaml", content)
		}
		c, err := config.LoadWithoutReturn(path)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, c.Aggregator.Duplicates); diff != "" || c.Aggregator.Listen != "127.0.0.1:8700" {
			t.Errorf("%s: listens on %s\n%s", content, c.Aggregator.Listen, diff)
		}
	}
}

func TestAggregatorSettingsAreChecked(t *testing.T) {
	isolate(t)
	for content, want := range map[string]string{
		"duplicates: {fields: 'name, colour'}": `"colour" is not a field`,
		"duplicates: {max_miles: near}":        "aggregator.duplicates.max_miles must be a number",
		"duplicates: {max_miles: NaN}":         "out of range",
		"admin_email: root@localhost":          "aggregator.admin_email must be one email address",
		"listen: 8700":                         "aggregator.listen must be an address and port",
	} {
		_, err := config.LoadWithoutReturn(save(t, "lodge.yaml", "aggregator: {"+content+"}"))
		wantRefusal(t, err, want)
	}
}
