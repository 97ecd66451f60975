AllCops:
  NewCops: enable
  SuggestExtensions: false
  TargetRubyVersion: 3.0
