package provider

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"github.com/lodge/lodge/internal/extract"
	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/record"
)

// What a provider has withdrawn must not wait for a mistake elsewhere in their record. So while a
// record cannot be sent, the document that the aggregator last took goes again without it.

const (
	// CodeTakenDown marks such an upload.
	CodeTakenDown record.Code = "taken_down"
	// CodeStillShown is the error of a withdrawal of consent for which there can be none.
	CodeStillShown record.Code = "address_still_shown"
)

const takenDown = "The rest of this record cannot be sent, so the aggregator keeps its last version, less what the source has withdrawn."

// contactPattern matches the path of a way to reach somebody, and captures its whole element.
var contactPattern = regexp.MustCompile(`^(Contact(?:\[\d+\])?/Name|.*?/(?:(?:Telephone|Fax|Contact)Number|ContactName|(?:Email|Website)Address)(?:\[\d+\])?)` +
	`(?:/(?:(?:Tel|Fax)NationalNumber|EmailAddress))?$`)

// contactAt returns the element that holds a value, or "" if the value is not a contact.
func contactAt(kind ispp.Kind, name string) string {
	if i := slices.IndexFunc(fields, func(f field) bool { return f.name == name }); i >= 0 {
		name = fields[i].path(kind)
	}
	if found := contactPattern.FindStringSubmatch(name); found != nil {
		return found[1]
	}
	return ""
}

// statements are all that the source says of a subject that cannot be sent. Two rows may share a SID.
func statements(s *record.Subject) []record.Record {
	if s.Terms.Withdrawn {
		return []record.Record{{Values: record.Values{"consent": no}}}
	}
	return slices.DeleteFunc(slices.Clone(s.Records), func(r record.Record) bool {
		// A malformed row says nothing, but an override or an enhancement may refuse consent for it.
		return r.Status == record.StatusDelete || extract.IsMalformed(&r) && r.Values["consent"] != no
	})
}

// refusesConsent takes anything said that is not yes for no. Silence is no only for somebody's home.
func refusesConsent(r record.Record, submitted record.Values) bool {
	if consent, _ := tidyYesOrNo(r.Values["consent"]); consent != "" || r.HasErrorIn("consent") {
		return consent != yes
	}
	return cmp.Or(submitted["provision_type"], nonDomestic) != nonDomestic
}

// hasDropped reports whether a submitted value has gone, as opposed to being mistyped, moved or replaced.
func hasDropped(r record.Record, name string, submitted record.Values) bool {
	among := func(values record.Values, value string) bool {
		return slices.Contains(slices.Collect(maps.Values(values)), value)
	}
	// In a list, the next one takes the place of one that goes.
	vacated := r.Values[name] == "" || among(submitted, r.Values[name])
	return vacated && !r.HasErrorIn(name) && !among(r.Values, submitted[name])
}

// takeDown returns a record that is the version less what has been withdrawn, or nil if no upload is due.
func takeDown(s *record.Subject, version *record.Version) *record.Record {
	said := statements(s)
	// A changed upload would bring back a record that the administrator has removed.
	if version == nil || len(said) == 0 || version.Echo[factStanding] == removed {
		return nil
	}
	document, err := ispp.ParseText(version.Echo[record.EchoBody])
	if err != nil {
		return nil
	}
	values, edit := version.Reported.Clone(), document.Edit()
	for _, r := range said {
		if document.Kind() == ispp.ECD && refusesConsent(r, version.Reported) {
			values["consent"] = no
			edit.Set(consentPath, no)
		}
		for name := range version.Reported {
			if at := contactAt(document.Kind(), name); at != "" && !extract.IsMalformed(&r) && hasDropped(r, name, version.Reported) {
				delete(values, name)
				edit.Remove(at)
			}
		}
	}
	// An upload that had no answer may have shown what this version does not.
	if maps.Equal(values, version.Reported) && s.Terms.Doubt != record.DoubtUnanswered {
		return nil
	}
	if document, err = edit.Build(); err != nil {
		return nil
	}
	if public := document.Public(); public.Identifier() == s.SID {
		document = public
	}
	values[fieldChecksum] = document.Checksum()
	return &record.Record{Ref: version.Ref, Values: values, Body: string(document.XML())}
}

// warnIfStillShown is for a record in error that has no upload.
func warnIfStillShown(s *record.Subject, version *record.Version) {
	var submitted record.Values
	if version != nil {
		submitted = version.Reported
	}
	mayBeShown := submitted["consent"] == yes || s.Terms.Doubt == record.DoubtUnanswered
	if mayBeShown && slices.ContainsFunc(statements(s), func(r record.Record) bool { return refusesConsent(r, submitted) }) {
		extract.AddError(s.Record(rootOf(s)), CodeStillShown, "", "the aggregator may still have the address as public: this record no longer gives consent "+
			"to show it, but cannot be sent while it has other errors; correct them and run again now")
	}
}

// keepWithheld stops a lost column or row from publishing an address that was last sent as withheld.
func keepWithheld(r *record.Record, version *record.Version) {
	if r == nil || version == nil || r.Values[fieldAssumed] != yes || version.Reported["consent"] != no {
		return
	}
	r.Status, r.Values["consent"] = record.StatusError, no
	extract.AddError(r, record.CodeRequired, "consent", "consent has no value, and the address is now withheld; give yes to show it, or no")
}

// yieldToWithdrawals drops an override that would go on publishing what the source has withdrawn since it was set.
func yieldToWithdrawals(r *record.Record) {
	for i, p := range r.Problems {
		derived, _ := tidyYesOrNo(r.Derived[p.Field])
		switch {
		case p.Code != record.CodeOverrideOutdated:
			continue
		case p.Field == "consent" && r.Values[p.Field] == yes && derived != yes:
			r.Values[p.Field] = no
		case derived == "" && contactAt(ispp.ECD, p.Field) != "":
			delete(r.Values, p.Field)
		default:
			continue
		}
		r.Problems[i].Message = r.Origin + ": the source has withdrawn " + p.Field + " since it was overridden, so the override is not used; " +
			"set it again, or run `lodge override " + record.ShellWord(r.SID) + " " + p.Field + " --remove`"
	}
}
