package elasticsearch

import "testing"

func TestOnlyADocumentsOwnFaultIsFinal(t *testing.T) {
	const shards = "Validation Failed: 1: this action would add [2] total shards, but this cluster currently has [3141]/[3000] maximum shards open;"
	for cause, want := range map[[2]string]bool{
		{"illegal_argument_exception", shards}:                         false,
		{"validation_exception", shards}:                               false,
		{"illegal_argument_exception", "For input string: " + shards}:  true,
		{"mapper_parsing_exception", "failed to parse field [status]"}: true,
	} {
		r := result{Status: 400}
		r.Error.Type, r.Error.Reason = cause[0], cause[1]
		if r.isFinal() != want {
			t.Errorf("%q: final is %v", cause, !want)
		}
	}
}
