package agent

import (
	"log/slog"
	"os"
)

// succession does nothing, since Windows passes no sockets.
type succession struct{ isUpgrade bool }

func (*succession) inherit(*slog.Logger) {}

func (*succession) begin(stops <-chan os.Signal) <-chan os.Signal { return stops }

func (*succession) end(func()) {}
