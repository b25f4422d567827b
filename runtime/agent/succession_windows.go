package agent

import (
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/internal/net/handover"
)

// succession does nothing, since Windows passes no sockets.
type succession struct {
	isUpgrade     bool
	failedUpgrade atomic.Pointer[time.Time]
}

func (*succession) inherit(*slog.Logger) {}

func (*succession) checkWants(func() []handover.Want) error { return nil }

func (*succession) begin() <-chan os.Signal { return stops }

func (*succession) timeLeft(stopTimeout time.Duration) time.Duration { return stopTimeout }

func (*succession) end(status int, _ func()) int { return status }
