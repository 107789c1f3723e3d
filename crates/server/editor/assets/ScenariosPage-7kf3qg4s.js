/*! The licences of the libraries in here: /licenses.txt */
import{d as e}from"./index-CaRQ8F1D.js";var t=e();function n(){return t.jsx(`div`,{})}export{n as ScenariosPage};