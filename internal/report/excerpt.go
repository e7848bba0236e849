package report

// ExcerptRows is what anyone would print of one table.
const ExcerptRows = 200

// Excerpt is a document with only the first rows of each section, which is quick to load.
type Excerpt struct {
	Document *Document
	// Sizes has each section's whole number of rows, by name.
	Sizes map[string]int
}

// Excerpt cuts each section to ExcerptRows.
func (d *Document) Excerpt() *Excerpt {
	cut := *d
	cut.Sections = nil
	excerpt := &Excerpt{Document: &cut, Sizes: map[string]int{}}
	for _, whole := range d.Sections {
		section := *whole
		section.Rows = section.Rows[:min(len(section.Rows), ExcerptRows)]
		cut.Sections, excerpt.Sizes[section.Name] = append(cut.Sections, &section), len(whole.Rows)
	}
	return excerpt
}
