package late_test

import (
	"testing"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/value/late"
)

func TestAnEmptyValueIsUnset(t *testing.T) {
	values := late.NewValues(nil)
	empty := values.Key("k", late.Text(" "))
	if empty.Default("7").Int(0, 9) != 7 || empty.Optional().Int(1, 9) != 0 || late.Pointer(empty, late.Value.Bool) != nil || values.Err() != nil {
		t.Errorf("it is not: %v", values.Err())
	}
}

func TestAValueIsNotScannedAgain(t *testing.T) {
	t.Setenv("OUTER", "${sys:inner}")
	values := late.NewValues(component.Properties{"inner": "x"})
	if got := values.Key("k", late.Join(late.Env("OUTER"), late.Sys("inner"))).String(); got != "${sys:inner}x" {
		t.Errorf("got %q", got)
	}
}

func TestEachKeyHasOneFaultAndShowsNoValue(t *testing.T) {
	values := late.NewValues(nil)
	values.Key("a", late.Env("FLUMEC_TEST_UNSET")).Required().Int(0, 9)
	values.Key("b", late.Text("hunter2")).Optional().Bool()
	values.Key("c", late.Text("")).Required()
	const want = "a: environment variable FLUMEC_TEST_UNSET is not set\nb: the value is neither true nor false\nc: the value is empty"
	if err := values.Err(); err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}
