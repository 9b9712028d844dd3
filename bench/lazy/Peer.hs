-- GHC's side of the works "fib" and "eager-1000"; see upland.c, and worker.h for the protocol.
{-# OPTIONS_GHC -fno-full-laziness #-}
module Main (main) where

import Control.Exception (evaluate)
import Control.Monad (forM_, unless)
import Control.Parallel (par, pseq)
import Data.Array.Base (unsafeAt)
import Data.Array.Unboxed
import Data.Bits (shiftR)
import Data.List (foldl', scanl')
import Data.Word (Word32, Word8)
import GHC.Clock (getMonotonicTime)
import System.Exit (die)
import System.IO (BufferMode (LineBuffering), hSetBuffering, stdout)
import Text.Printf (printf)

fib :: Int -> Int
fib n
  | n < 2 = n
  | otherwise = left `par` (right `pseq` left + right)
  where
    left = fib (n - 1)
    right = fib (n - 2)

type Letters = UArray Int Word8

letters :: Int -> Word32 -> Letters
letters count = listArray (0, count - 1) . map top . drop 1 . iterate (\x -> x * 1664525 + 1013904223)
  where
    top x = fromIntegral (x `shiftR` 30)

-- A flat array with unchecked indices is several times faster than one indexed by pairs.
distanceByArray :: Int -> Letters -> Letters -> Int
distanceByArray size a b = at (width * width - 1)
  where
    width = size + 1
    table = listArray (0, width * width - 1) (map entry [0 .. width * width - 1]) :: Array Int Int
    at = unsafeAt table
    entry k
      | i == 0 || j == 0 = i + j
      | otherwise = min (min (at (k - width)) (at (k - 1)) + 1) (at (k - width - 1) + cost)
      where
        (i, j) = k `quotRem` width
        cost = fromEnum (unsafeAt a (i - 1) /= unsafeAt b (j - 1))
{-# NOINLINE distanceByArray #-}

distanceByRows :: Int -> Letters -> Letters -> Int
distanceByRows size a b = last (foldl' advance [0 .. size] (zip [1 ..] (elems a)))
  where
    advance row (i, x) = let next = scanl' (step x) i (zip3 (elems b) row (drop 1 row)) in last next `seq` next
    step x left (y, diagonal, above) = min (min left above + 1) (diagonal + fromEnum (x /= y))

timed :: IO () -> IO Double
timed action = do
  start <- getMonotonicTime
  action
  subtract start <$> getMonotonicTime

expect :: Int -> Int -> IO ()
expect wanted found = unless (found == wanted) (die "a result is wrong")

answer :: Int -> [String] -> IO Double
answer _ ["fib", text] = do
  let calls = read text
      fibs = 0 : 1 : zipWith (+) fibs (drop 1 fibs)
      callsOf k = 2 * fibs !! (k + 1) - 1
  n <- evaluate (until (\k -> callsOf k >= calls) (+ 1) 1)
  seconds <- timed (expect (fibs !! n) (fib n))
  return (seconds * fromIntegral calls / fromIntegral (callsOf n))
answer distance ["eager-1000", text] = do
  a <- evaluate (letters 1000 1)
  b <- evaluate (letters 1000 2)
  _ <- evaluate distance
  timed (forM_ [1 .. read text :: Int] (\_ -> expect distance (distanceByArray 1000 a b)))
answer _ request = die ("cannot do " ++ unwords request)

main :: IO ()
main = do
  hSetBuffering stdout LineBuffering
  let distance = distanceByRows 1000 (letters 1000 1) (letters 1000 2)
  requests <- lines <$> getContents
  forM_ requests (\request -> answer distance (words request) >>= printf "%.9f\n")
