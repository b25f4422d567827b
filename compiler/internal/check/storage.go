package check

import (
	"path"
	"strings"

	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/stock"
)

// storage checks the channels on disk.
func (c *checker) storage() {
	type claim struct {
		channel *plan.Component
		setting *plan.Setting
	}
	claims := map[string]claim{}
	for _, channel := range c.agent.Channels {
		storage, ok := stock.Within[stock.FileStorage](channel.Record)
		if !ok {
			continue
		}
		if !storage.KeyProvider.Given {
			c.encryption(channel)
		}
		if spillable, ok := stock.As[stock.SpillableChannel](channel); ok && spillable.OverflowCapacity.Value == plan.Int(0) {
			if spillable.MemoryCapacity.Value == plan.Int(0) {
				c.log.Errorf(channel.Span, "%s can hold nothing: memoryCapacity and overflowCapacity are both 0", channel).Fix("raise one")
			}
			continue
		}
		for _, s := range []*plan.Setting{storage.CheckpointDir, storage.DataDirs} {
			dirs, isList := plan.As[plan.List](s)
			if !s.Given && stock.Is[stock.JDBCChannel](channel) {
				continue // Its default holds its name.
			}
			if !s.Given {
				dirs = plan.List{"the default " + s.Name}
			} else if !isList {
				dirs = plan.List{s.Text.String()}
			}
			for _, dir := range dirs {
				other, taken := claims[path.Clean(dir)]
				if taken && other.channel != channel {
					c.log.Errorf(s.Span, "%s and %s both use %s, and a folder serves one channel", other.channel, channel, dir).
						Fix("give this one its own %s; that changes its state path, so let it empty first", s.Name).
						Note(other.setting.Span, "%s has it here", other.channel)
				}
				claims[path.Clean(dir)] = claim{channel, s}
			}
		}
	}
}

// encryption makes sure that a file which asks for it never gets a channel in clear.
func (c *checker) encryption(channel *plan.Component) {
	for _, unused := range channel.Unused {
		if strings.HasPrefix(strings.ToLower(unused.Name), "encryption") {
			c.log.Errorf(unused.Span, "%s asks for encryption, but has no encryption.keyProvider", channel).
				Fix("set encryption.keyProvider = JCEKSFILE with its keys, or remove every encryption key")
			return
		}
	}
}
