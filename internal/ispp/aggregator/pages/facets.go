package pages

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/aggregator"
	"github.com/lodge/lodge/internal/ispp/aggregator/index"
	"github.com/lodge/lodge/internal/ispp/aggregator/vocabulary"
)

// filter narrows the finder to the records with one value.
type filter struct {
	// parameter has the value in the page's address while the filter is on. index is CQL's name for key.
	parameter, index string
	key              index.Key
	value, text      string
}

func kindFilter(kind ispp.Kind, text string) filter {
	return filter{"type", "restp", index.Kind, index.ResourceType(kind), text}
}

func flagFilter(parameter string, flag ispp.Flag) filter {
	return filter{parameter, "Flags", index.Flag, string(flag), flagName(flag)}
}

func subjectFilter(id, name string) filter {
	return filter{"subject", "Subject", index.Subject, id, cmp.Or(name, id)}
}

var (
	kindFilters = []filter{kindFilter(ispp.ECD, "Childcare"), kindFilter(ispp.FSD, "Family services")}
	needFilters = []filter{
		{"vacancies", "Vacancies", index.Vacancies, "true", "Places now"},
		flagFilter("wheelchair", ispp.WheelChairAccess), flagFilter("needs", ispp.SpecialNeeds),
		flagFilter("diet", ispp.DietaryNeeds), flagFilter("pickup", ispp.SchoolPickup),
	}
	facetKeys = []index.Key{index.Kind, index.Vacancies, index.Flag, index.Subject}
)

func (f filter) isOn(r *http.Request) bool { return f.value != "" && typed(r, f.parameter) == f.value }

func chosenFilters(r *http.Request) []filter {
	all := slices.Concat(kindFilters, needFilters, []filter{subjectFilter(typed(r, "subject"), "")})
	return slices.DeleteFunc(all, func(f filter) bool { return !f.isOn(r) })
}

// facet is a group of filters, each a link that turns it on or off.
type facet struct {
	Heading string
	Choices []link
}

func facetsOf(r *http.Request, v *vocabulary.Vocabulary, results *aggregator.Results) []facet {
	var facets []facet
	add := func(heading string, filters []filter) {
		var choices []link
		for _, f := range filters {
			choice := link{Text: f.text, URL: with(r, f.parameter, f.value), Chosen: f.isOn(r)}
			for _, count := range results.Facets[f.key] {
				if count.Value == f.value {
					choice.Count = count.Hits
				}
			}
			if choice.Chosen {
				choice.URL = with(r, f.parameter, "")
			}
			if choice.Chosen || choice.Count > 0 {
				choices = append(choices, choice)
			}
		}
		if len(choices) > 0 {
			facets = append(facets, facet{heading, choices})
		}
	}
	add("Type", kindFilters)
	add("Offers", needFilters)
	add("Subject", subjectFilters(v, typed(r, "subject"), results.Facets[index.Subject]))
	return facets
}

const maxSubjects = 12

// subjectFilters offers the commonest headings, or else the chosen subject and those directly under it.
// With no vocabulary there is no tree, and it offers the subjects as they were sent.
func subjectFilters(v *vocabulary.Vocabulary, chosen string, counts []index.Count) []filter {
	var filters []filter
	offered, parent := v.Top(vocabulary.Subjects), v.Term(vocabulary.Subjects, chosen)
	flat := len(offered) == 0
	if parent != nil {
		filters, offered = append(filters, subjectFilter(chosen, parent.Name)), v.Children(parent)
	} else if chosen != "" {
		i := slices.IndexFunc(counts, func(c index.Count) bool { return c.Value == chosen })
		if i < 0 {
			return []filter{subjectFilter(chosen, "")}
		}
		return []filter{subjectFilter(chosen, counts[i].Name)}
	}
	for _, count := range counts {
		if term := v.Term(vocabulary.Subjects, count.Value); slices.Contains(offered, term) {
			filters = append(filters, subjectFilter(term.ID, term.Name))
		} else if flat {
			filters = append(filters, subjectFilter(count.Value, count.Name))
		}
	}
	return filters[:min(len(filters), maxSubjects)]
}
