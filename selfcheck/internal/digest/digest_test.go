package digest

import (
	"fmt"
	"testing"
	"time"
)

func TestAnswer(t *testing.T) {
	now, soon := time.Now().Unix(), time.Now().Add(5*time.Minute).UnixMilli()
	for name, c := range map[string]struct {
		a, b             string
		differs, reshape bool
	}{
		"key order and spaces":   {a: `{"a":1,"b":{"c":2,"d":3}}`, b: "{ \"b\": {\"d\":3, \"c\":2},\n\"a\": 1}"},
		"a time":                 {a: `{"built":"2026-12-25T10:00:00.1Z"}`, b: `{"built":"2026-12-26T11:05:09+01:00"}`},
		"the present":            {a: fmt.Sprintf(`{"t":%d.9}`, now), b: fmt.Sprintf(`{"t":%d}`, soon)},
		"the present in a text":  {a: fmt.Sprint("ok ", now), b: fmt.Sprint("ok ", soon)},
		"a time by its name":     {a: `{"created":1700000000,"lastSyncMs":["1700000000000"]}`, b: `{"created":1710000000,"lastSyncMs":["1710000000000"]}`},
		"a time by its label":    {a: "# Generated at: 1700000000", b: "# Generated at: 1710000000"},
		"an ID like a time":      {a: `{"last_id":1700000000}`, b: `{"last_id":1700000001}`, differs: true},
		"a price like a time":    {a: `{"cents":1700000000}`, b: `{"cents":1710000000}`, differs: true},
		"a string like a time":   {a: `{"sku":"1700000000123"}`, b: `{"sku":"1700000000124"}`, differs: true},
		"a count in a text":      {a: "hits 1700000000", b: "hits 1700000001", differs: true},
		"a nonce":                {a: `{"meta":{"Nonce":"abc"}}`, b: `{"meta":{"Nonce":"xyz"}}`},
		"a request ID":           {a: `{"requestId":"req_1","uptime":5}`, b: `{"requestId":"req_2","uptime":305}`},
		"a UUID":                 {a: `{"id":"0b7c6f0e-1111-4222-8333-444455556666"}`, b: `{"id":"1b7c6f0e-aaaa-4222-8333-444455556666"}`},
		"the order of a set":     {a: `{"required":["a","b"]}`, b: `{"required":["b","a"]}`},
		"a dated comment":        {a: "# Fri, 25 Dec 2026 10:00:00 GMT\r\nAllow: /", b: "# Sat, 26 Dec 2026 11:00:01 GMT\nAllow: /\n"},
		"a nonce in a page":      {a: `<script nonce="aB3+/=">`, b: `<script nonce="zz9">`},
		"a value":                {a: `{"format":"a"}`, b: `{"format":"b"}`, differs: true},
		"a date as a version":    {a: `{"protocolVersion":"2025-11-25"}`, b: `{"protocolVersion":"2026-07-28"}`, differs: true},
		"a number for a string":  {a: `{"a":1}`, b: `{"a":"1"}`, differs: true},
		"the order of a list":    {a: `{"a":[1,2]}`, b: `{"a":[2,1]}`, differs: true},
		"a list that fills":      {a: `{"a":[]}`, b: `{"a":[{"b":1}]}`, differs: true},
		"the schema of a nonce":  {a: `{"nonce":{"type":"string"}}`, b: `{"nonce":{"type":"integer"}}`, differs: true},
		"a rule":                 {a: "Disallow: /a", b: "Disallow: /b", differs: true},
		"a member that is gone":  {a: `{"a":{"b":1,"timestamp":2}}`, b: `{"a":{"b":1}}`, differs: true, reshape: true},
		"JSON that becomes text": {a: `{}`, b: `{} oops`, differs: true, reshape: true},
	} {
		hashA, shapeA := Answer([]byte(c.a))
		hashB, shapeB := Answer([]byte(c.b))
		if (hashA != hashB) != c.differs || (shapeA != shapeB) != c.reshape {
			t.Errorf("%s: the hashes are %s and %s, the shapes %q and %q", name, hashA, hashB, shapeA, shapeB)
		}
	}
}

func TestSchemaKeepsBoundsThatLookLikeTimes(t *testing.T) {
	if Schema([]byte(`{"maximum":1600000000}`)) == Schema([]byte(`{"maximum":2100000000}`)) {
		t.Error("a changed bound was missed")
	}
	if now := time.Now().Unix(); Schema(fmt.Appendf(nil, `{"default":%d}`, now)) != Schema(fmt.Appendf(nil, `{"default":%d}`, now-300)) {
		t.Error("a default of the present time is a change")
	}
}

// Histories and saved reports hold these hashes, so another way to make them would read as a change.
func TestHashesAreAStoredFormat(t *testing.T) {
	if hash, shape := Answer([]byte(`{"id": 1700000000, "stock": {"rye": [2, "x"]}, "updated": 1}`)); hash+" "+shape != "feff341058adedf0 a75e36b18c559cae" {
		t.Errorf("got %s %s", hash, shape)
	}
}
