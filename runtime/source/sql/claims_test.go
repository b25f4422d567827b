package sql

import (
	"encoding/json"
	"os"
	"testing"
)

func TestAStoredTallyOpens(t *testing.T) {
	data, err := os.ReadFile("../../../test/fixtures/sql/flumec-v1-tally.json")
	if err != nil {
		t.Fatal(err)
	}
	var saved status
	if err := json.Unmarshal(data, &saved); err != nil {
		t.Fatal(err)
	}
	want := tally{Stream: 0x1f2e3d4c5b6a7989, Rows: 3, Sum: 0xc0ffee}
	if got := parseTally(saved.LastIndex, saved.Tally); got != want {
		t.Errorf("the tally is %+v", got)
	}
	if got := parseTally("2", saved.Tally); got != (tally{}) {
		t.Errorf("an index that an operator has moved has the tally %+v", got)
	}
}
