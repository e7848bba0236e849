package api

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/aggregator"
	"github.com/lodge/lodge/internal/ispp/aggregator/store"
)

// Status is the first element of an uploadResponse.
type Status string

// A record is stored if the status is OK or DUPLICATE.
const (
	StatusOK              Status = "OK"
	StatusDuplicate       Status = "DUPLICATE"
	StatusValidationError Status = "VALIDATION_ERROR"
	StatusSystemError     Status = "SYSTEM_ERROR"
)

// CodeInternal is the code of any failure that is not the sender's.
const CodeInternal aggregator.Code = "INTERNAL_ERROR"

const (
	uploadPath     = "/dpp/provider/upload"
	typesNamespace = "http://dcsf.gov.uk/ISPP/Webservice/encodedTypes"
)

// reply is an uploadResponse, and its HTTP status by REST.
type reply struct {
	http           int
	status         Status
	info, location string
}

func (r reply) write(x *xmlWriter, w http.ResponseWriter) {
	if r.http == http.StatusUnauthorized {
		challenge(w)
	}
	x.open("ispp:uploadResponse", "xmlns:ispp", typesNamespace)
	x.leaf("status", string(r.status))
	x.leaf("addinfo", r.info)
	x.optional("location", r.location)
	x.send(w, r.http)
}

func (s *server) uploadByREST(w http.ResponseWriter, r *http.Request) {
	upload := aggregator.Upload{Credentials: credentials(r)}
	err := s.aggregator.Authenticate(r.Context(), upload.Credentials)
	if err == nil {
		err = readForm(w, r, &upload)
	}
	s.submit(r, upload, err).write(newXML(), w)
}

func (s *server) explainUpload(w http.ResponseWriter, r *http.Request) {
	answer := s.refusal(r, badRequest("POST multipart/form-data here, with the record in a part called upload."))
	answer.http = http.StatusMethodNotAllowed
	w.Header().Set("Allow", http.MethodPost)
	answer.write(newXML(), w)
}

func badRequest(message string) error {
	return &aggregator.Refusal{Code: aggregator.BadRequest, Message: message}
}

var errTooLarge = &aggregator.Refusal{
	Code:    aggregator.Code(ispp.TooLarge),
	Message: fmt.Sprintf("The request is too large. Send one record at a time, of at most %d MB.", ispp.MaxBytes>>20),
}

// limit refuses a body that says it is too large, and cuts short one that turns out to be.
func limit(w http.ResponseWriter, r *http.Request, size int64) error {
	if r.ContentLength > size {
		return errTooLarge
	}
	r.Body = http.MaxBytesReader(w, r.Body, size)
	return nil
}

// readAll reads part or all of a request's body.
func readAll(r *http.Request, part io.Reader) ([]byte, error) {
	var content bytes.Buffer
	content.Grow(int(min(max(r.ContentLength, 0), 64<<10)) + bytes.MinRead)
	_, err := content.ReadFrom(part)
	return content.Bytes(), unreadable(err)
}

func unreadable(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.As(err, new(*http.MaxBytesError)):
		return errTooLarge
	}
	return badRequest("The request's body is cut short or malformed. Send it again.")
}

// formOverhead allows for a form's other parts and their headers.
const formOverhead = 64 << 10

func readForm(w http.ResponseWriter, r *http.Request, upload *aggregator.Upload) error {
	if err := limit(w, r, ispp.MaxBytes+formOverhead); err != nil {
		return err
	}
	form, err := r.MultipartReader()
	if err != nil {
		return badRequest("Send multipart/form-data, with the record in a part called upload.")
	}
	var document []byte
	for {
		part, err := form.NextPart()
		// A wrapped EOF is a form that ends too soon.
		if err == io.EOF { //nolint:errorlint // See above.
			break
		} else if err != nil {
			return unreadable(err)
		}
		content, err := readAll(r, part)
		if err != nil {
			return err
		}
		switch part.FormName() {
		case "upload":
			if document != nil {
				return badRequest("The form has two parts called upload. Send one record at a time.")
			}
			document = content
		case "owner":
			upload.Owner = strings.TrimSpace(string(content))
		case "authoritative":
			text := strings.ToLower(strings.TrimSpace(string(content)))
			if upload.Authoritative, err = strconv.ParseBool(text); err != nil && text != "" {
				return badRequest("The part called authoritative must be true or false.")
			}
		}
	}
	if document == nil {
		return badRequest("The form has no part called upload. Put the record in one.")
	}
	upload.Document, err = ispp.Parse(document)
	return err
}

// submit uploads a record, unless there was an error in reading it.
func (s *server) submit(r *http.Request, upload aggregator.Upload, err error) (answer reply) {
	if s.CountUpload != nil {
		defer func() { s.CountUpload(answer.status) }()
	}
	var receipt aggregator.Receipt
	if err == nil {
		receipt, err = s.aggregator.Upload(r.Context(), upload)
	}
	if err != nil {
		return s.refusal(r, err)
	}
	status := StatusOK
	if receipt.Outcome == aggregator.Duplicate {
		status = StatusDuplicate
	}
	return reply{http.StatusOK, status, string(receipt.Outcome) + ": " + s.describe(receipt), s.URL + RecordPath(receipt.Record)}
}

func (s *server) refusal(r *http.Request, err error) reply {
	if invalid, ok := errors.AsType[*ispp.Invalid](err); ok {
		if invalid.Code() == ispp.TooLarge {
			return reply{http: http.StatusRequestEntityTooLarge, status: StatusValidationError, info: invalid.Error()}
		}
		return reply{http: http.StatusUnprocessableEntity, status: StatusValidationError, info: invalid.Error()}
	}
	refusal, ok := errors.AsType[*aggregator.Refusal](err)
	if !ok {
		s.logFailure(r, err)
		return reply{http: http.StatusInternalServerError, status: StatusSystemError,
			info: string(CodeInternal) + ": " + failureAdvice + " The record may have been stored, and is safe to send again."}
	}
	answer := reply{http: http.StatusBadRequest, status: StatusValidationError, info: string(refusal.Code) + ": " + refusal.Message}
	switch refusal.Code {
	case aggregator.Unauthorised:
		answer.http, answer.status = http.StatusUnauthorized, StatusSystemError
	case aggregator.ForbiddenOwner:
		answer.http, answer.status = http.StatusForbidden, StatusSystemError
	case aggregator.IdentifierInUse:
		answer.http = http.StatusUnprocessableEntity
	case errTooLarge.Code:
		answer.http = http.StatusRequestEntityTooLarge
	}
	return answer
}

// describe quotes nothing from any record.
func (s *server) describe(receipt aggregator.Receipt) string {
	sentence := "The record has been stored and indexed."
	switch receipt.Outcome {
	case aggregator.Duplicate:
		return s.describeDuplicate(receipt.Record, receipt.Primary)
	case aggregator.Removed:
		return "The administrator has removed this record, and it has not changed since. Upload a corrected one to bring it back."
	case aggregator.Held:
		return "The record is stored, but the administrator has removed it until further notice. Ask them to restore it."
	case aggregator.Unchanged:
		sentence = "The record is the same as the one held, so nothing was done."
	}
	switch {
	case receipt.Record.Position.Known():
		return sentence
	case !receipt.HasPostcode:
		return sentence + " It has no position, as it gives no postcode or outcode."
	case !receipt.HasGazetteer:
		return sentence + " It has no position, as the aggregator's gazetteer is empty."
	}
	return sentence + " It has no position, as neither its postcode nor its outcode is in the gazetteer."
}

func (s *server) describeDuplicate(record, primary *store.Record) string {
	claim := ""
	if primary.Authoritative {
		claim = " Its owner marks that record as authoritative."
	}
	return fmt.Sprintf("The record duplicates %s (owner %s): %s.%s It has been stored but not indexed. Agree with the owner which should stand, and tell the administrator.",
		s.URL+RecordPath(primary), primary.Source, record.Match.Reason, claim)
}
