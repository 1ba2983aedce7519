_about_: Handwritten digits, 1797 x 64 (Alpaydin and Kaynak)
_target_: clusterboard.harness.data.builtin.bundled
name: digits
