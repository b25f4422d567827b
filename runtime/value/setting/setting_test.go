package setting_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/value/setting"
)

func show[T any](value T, err error) string {
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(value)
}

func TestValuesReadAsInJava(t *testing.T) {
	for i, c := range [][2]string{
		{show(setting.Int("+010", 0, 10)), "10"},
		{show(setting.Int("1_0", 0, 10)), "is not a whole number"},
		{show(setting.Int("0x1", 0, 10)), "is not a whole number"},
		{show(setting.Int("-1", 0, 10)), "must be at least 0"},
		{show(setting.Int("9223372036854775808", 0, math.MaxInt64)), "must be at most 9223372036854775807"},
		{show(setting.Float("1.5f")), "1.5"},
		{show(setting.Float("NaN")), "is not a number"},
		{show(setting.Bool("TRUE")), "true"},
		{show(setting.Bool("yes")), "is neither true nor false"},
		{show(setting.OneOf("RANDOM", "first", "random")), "random"},
		{fmt.Sprintf("%q", setting.List(" a b,,\u00a0c", ",")), `["a b" "c"]`},
		{setting.Duration(math.MaxInt64, time.Second).String(), setting.Longest.String()},
		{setting.Duration(math.MinInt64, time.Second).String(), (-setting.Longest).String()},
	} {
		if c[0] != c[1] {
			t.Errorf("case %d: got %s, want %s", i, c[0], c[1])
		}
	}
}
