package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/extract"
	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/report"
)

// CodeNotRead is the notice of files or rows that were passed over.
const CodeNotRead record.Code = "not_read"

// readDocuments adds a record for each XML file in a folder, at any depth. A file that cannot be
// opened fails the whole read, or its record would seem to have left the source.
func readDocuments(ctx context.Context, dir string, into *record.Extract) error {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return fmt.Errorf("there is no folder of documents at %s: put it there, or correct ispp.source.documents", dir)
	}
	folder, base, before := os.DirFS(dir), filepath.Base(dir), len(into.Records)
	var others []string
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := name != "." && strings.HasPrefix(path.Base(name), ".")
		switch {
		case err != nil || ctx.Err() != nil:
			return cmp.Or(err, ctx.Err())
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir():
			return nil
		case !strings.EqualFold(path.Ext(name), ".xml"):
			others = append(others, name)
			return nil
		}
		data, err := readDocument(folder, name)
		if err == nil {
			into.Records = append(into.Records, recordOf(strings.ToValidUTF8(base+"/"+name, "?"), data))
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("read the documents in %s: %w", dir, err)
	}
	if len(others) > 0 {
		notice(into, "%s: only files whose names end in .xml are read, which leaves out %s, such as %q", base, report.Plural(len(others), "other"), others[0])
	}
	if len(into.Records) == before {
		notice(into, "%s has no .xml files; check ispp.source.documents, and the job that fills the folder", base)
	}
	return nil
}

func notice(into *record.Extract, format string, args ...any) {
	into.Notices = append(into.Notices, record.Problem{Code: CodeNotRead, Severity: record.SeverityWarning, Message: fmt.Sprintf(format, args...)})
}

// readDocument reads enough of a file to tell that it is too large.
func readDocument(folder fs.FS, name string) ([]byte, error) {
	// Opening a named pipe would wait for ever.
	if info, err := fs.Stat(folder, name); err != nil || !info.Mode().IsRegular() {
		return nil, cmp.Or(err, fmt.Errorf("%s is not an ordinary file", name))
	}
	file, err := folder.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, ispp.MaxBytes+1))
}

func recordOf(origin string, data []byte) record.Record {
	r := record.Record{Ref: record.Ref{Entity: Entity}, Origin: origin}
	document, err := ispp.Parse(data)
	invalid, ok := errors.AsType[*ispp.Invalid](err)
	if !ok {
		r.SID = document.Identifier()
		describe(&r, document)
		return r
	}
	// It must still be known for the record that it is, or that one would seem to have left.
	leaves := ispp.Glance(data)
	if r.Values = named(kindOf(leaves), leaves); len(leaves[identifier]) <= ispp.MaxIdentifierBytes {
		r.SID = leaves[identifier]
	}
	for _, problem := range invalid.Problems {
		extract.AddError(&r, CodeInvalid, "", problem.String())
	}
	return r
}

const identifier = "DC.Identifier"

// kindOf tells what an invalid document was meant to be.
func kindOf(leaves map[string]string) ispp.Kind {
	for at := range leaves {
		if strings.HasPrefix(at, details) {
			return ispp.ECD
		}
	}
	return ispp.FSD
}

// describe gives a record a document, and its values for people to read.
func describe(r *record.Record, document *ispp.Document) {
	r.Body, r.Values = string(document.XML()), named(document.Kind(), document.Leaves())
	r.Values[fieldKind], r.Values[fieldChecksum] = string(document.Kind()), document.Checksum()
}

// named keys a document's values by the field that each would come from in a table, or else by path.
func named(kind ispp.Kind, leaves map[string]string) record.Values {
	values := record.Values{fieldSource: fromDocuments}
	for at, value := range leaves {
		if at != identifier {
			values[cmp.Or(fieldAt[kind][at], at)] = value
		}
	}
	if consent, err := tidyYesOrNo(values["consent"]); err == nil {
		values["consent"] = consent
	}
	return values
}

// fieldAt names the field that has a path to itself. A list has none, nor has the town.
var fieldAt = func() map[ispp.Kind]map[string]string {
	names := map[ispp.Kind]map[string]string{ispp.ECD: {}, ispp.FSD: {}}
	for kind, byPath := range names {
		for _, f := range fields {
			byPath[f.path(kind)] = f.name
		}
		maps.DeleteFunc(byPath, func(at, name string) bool {
			return at == registers || slices.Contains([]string{"town", "keywords", "subjects", "languages", "access_channels", "referral_criteria"}, name)
		})
	}
	return names
}()

// overrideDocument applies the two overrides that a document takes. Otherwise it is sent as it is.
func overrideDocument(r *record.Record) {
	for _, name := range slices.Sorted(maps.Keys(r.Derived)) {
		switch {
		case name == "authoritative" || name == "consent" && r.Body == "":
		case name == "consent" && r.Values[fieldKind] == string(ispp.ECD):
			if err := setConsent(r); err != nil {
				extract.AddError(r, CodeInvalid, name, "consent cannot be set: "+err.Error())
			}
		default:
			extract.AddError(r, CodeInvalid, name, name+" cannot be overridden in a document, as only authoritative and a childcare record's consent can; correct the file")
		}
	}
}

func setConsent(r *record.Record) error {
	document, err := ispp.ParseText(r.Body)
	if err == nil {
		r.Values["consent"] = cmp.Or(r.Values["consent"], no)
		document, err = document.Edit().Set(consentPath, r.Values["consent"]).Build()
	}
	if err == nil {
		r.Body, r.Values[fieldChecksum] = string(document.XML()), document.Checksum()
	}
	return err
}
