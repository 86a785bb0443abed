;; y = s x + y over n f32, four at a time and then singly.
(module
  (memory (export "memory") 1)
  (func (export "saxpy") (param $n i32) (param $s f32) (param $x i32) (param $y i32)
    (block $done
      (loop $vectors
        (br_if $done (i32.lt_u (local.get $n) (i32.const 4)))
        (v128.store (local.get $y)
          (f32x4.add (f32x4.mul (f32x4.splat (local.get $s)) (v128.load (local.get $x)))
                     (v128.load (local.get $y))))
        (local.set $x (i32.add (local.get $x) (i32.const 16)))
        (local.set $y (i32.add (local.get $y) (i32.const 16)))
        (local.set $n (i32.sub (local.get $n) (i32.const 4)))
        (br $vectors)))
    (block $done
      (loop $rest
        (br_if $done (i32.eqz (local.get $n)))
        (f32.store (local.get $y)
          (f32.add (f32.mul (local.get $s) (f32.load (local.get $x))) (f32.load (local.get $y))))
        (local.set $x (i32.add (local.get $x) (i32.const 4)))
        (local.set $y (i32.add (local.get $y) (i32.const 4)))
        (local.set $n (i32.sub (local.get $n) (i32.const 1)))
        (br $rest)))))
