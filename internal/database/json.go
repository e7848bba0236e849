package database

import (
	"encoding/json/jsontext"
	"encoding/json/v2"

	"github.com/jackc/pgx/v5/pgtype"
)

// Nulls are as the standard library writes them, since queries tell an empty list from none.
var jsonOptions = json.JoinOptions(
	json.FormatNilSliceAsNull(true), json.FormatNilMapAsNull(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// useFastJSON gives a connection version 2 of Go's JSON package. Records are stored as JSON, and
// version 1 spent a third of a large run on them.
func useFastJSON(types *pgtype.Map) {
	marshal := func(value any) ([]byte, error) { return json.Marshal(value, jsonOptions) }
	unmarshal := func(data []byte, into any) error { return json.Unmarshal(data, into, jsonOptions) }
	plain := &pgtype.Type{Name: "json", OID: pgtype.JSONOID, Codec: &pgtype.JSONCodec{Marshal: marshal, Unmarshal: unmarshal}}
	types.RegisterType(plain)
	types.RegisterType(&pgtype.Type{Name: "_json", OID: pgtype.JSONArrayOID, Codec: &pgtype.ArrayCodec{ElementType: plain}})
}
